"""The page and the printable report. It reads the record, and asks the daemon's socket."""
