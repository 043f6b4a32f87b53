"""What to say (layout, pager), apart from how to send it (drivers)."""
