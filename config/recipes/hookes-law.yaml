# How stiff is this spring? It hangs from a load cell, and you type what the ruler says.
sensors:
  scale:
    driver: nau7802
    every: 200ms
    channels:
      load: {unit: N, calibrate: [-1.25, 2.5e-5]}  # paste your own, from the `cell` fit

fits:
  cell: {y: scale.load, x: {entered: weight, unit: N}, label: Cell}
  spring: {y: scale.load, x: {entered: stretch, unit: m}, label: Spring}
