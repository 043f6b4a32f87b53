# How fast does it cool, and to what? One probe, in the hot water.
sensors:
  water: {driver: ds18b20, every: 2s}

fits:
  cooling:
    y: water.temperature
    label: Cup
    model: exponential
    window: run
    per: min

button: {pin: 27}
