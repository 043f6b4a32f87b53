"""Alarms and results as messages to people: their text, their queue, and sending them."""
