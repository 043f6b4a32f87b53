"""Where the answers go besides the log and the display."""
