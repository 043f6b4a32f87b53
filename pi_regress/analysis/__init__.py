"""Fitting whole tables: what `fit` and `classify` work out."""
