"""Reading YAML settings as what they should be, for the configuration and for drivers."""
