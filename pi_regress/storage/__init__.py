"""Everything on disk: the sample log, the fit log, the checkpoint."""
