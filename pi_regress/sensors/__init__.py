"""Sensor drivers, a file for each chip family."""
