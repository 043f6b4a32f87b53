"""The local socket behind `status`, `watch` and `reset`."""
