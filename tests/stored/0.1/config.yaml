sensors:
  gauge:
    driver: ads1115
    every: 5s
    inputs: [a0]
    channels: {a0: {unit: L, calibrate: [0, 1000]}}
fits:
  minute: {y: gauge, window: 1min}
  whole: {y: gauge, window: run}
alarms:
  high: {fit: whole, value_above: 50, pin: 17}
log: {dir: log, every: 20s}
