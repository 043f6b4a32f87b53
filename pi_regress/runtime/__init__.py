"""The daemon: every thread, and all that depends on the clock."""
