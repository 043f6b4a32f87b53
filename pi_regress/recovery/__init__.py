"""From the record back to a running engine: boots, clock trust, replay and checkpoints."""
