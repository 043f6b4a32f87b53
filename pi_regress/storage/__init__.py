"""Everything on disk: the formats of the sample log, the commands and the fit log."""
