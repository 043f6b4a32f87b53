"""The wires: I2C buses, GPIO pins, sysfs and the clock. The simulation replaces just these."""
