# Ventilation from the decay of CO2. Hold the button as the last person leaves.
sensors:
  air: {driver: scd4x}

fits:
  air_changes:
    y: air.co2
    label: Air
    model: exponential
    baseline: 420  # outdoor air
    window: run
    start: button
    until: {below: 520}
    per: h

button: {pin: 27}
log: {every: 1min}
