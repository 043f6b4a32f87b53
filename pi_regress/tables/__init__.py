"""Reading tables as people really save them. `fit`, `classify` and `replay` share this."""
