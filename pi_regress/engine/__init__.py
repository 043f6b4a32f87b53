"""Samples in, reports out. Nothing here has a thread, a clock or I/O."""
