sensors:
  gauge:
    driver: ads1115
    every: 1h
    inputs: [a0]
    channels: {a0: {unit: L, calibrate: [0, 1000]}}
  room:
    driver: ads1115
    address: 0x49
    every: 1h
    inputs: [a0]
    channels: {a0: {unit: °C, calibrate: [0, 1000], valid: [0, 50]}}
fits:
  line: {y: gauge, window: run, per: d, target: 100, restart_on: {rise: 100}}
  decay: {y: gauge, window: run, per: d, model: exponential, baseline: 500}
  curve: {y: gauge, window: run, per: d, degree: 2}
  both: {y: gauge, x: [time, room], window: run, per: d}
  gas: {y: gauge, window: run, per: d, compensate: {gas: room, ambient: 1013}}
  ended: {y: gauge, per: d, model: exponential, baseline: 500, length: 1d, pass: {rate_above: 0.1}}
  going: {y: gauge, per: d, length: 6d, pass: {value_above: 600}}
alarms:
  low: {fit: line, value_below: 2000, pin: 17}
log: {dir: log, every: 1d, keep: 1d}
