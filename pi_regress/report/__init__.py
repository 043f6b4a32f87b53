"""What the engine says, and the one table of its fields."""
