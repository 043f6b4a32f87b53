"""Register-level chips on a simulated bus, under the same drivers that run on a Pi."""
