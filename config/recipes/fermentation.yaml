# Has the beer finished, and at what gravity? From a floating hydrometer.
sensors:
  hydrometer:
    driver: command
    command: [mosquitto_sub, -t, ispindel/beer/gravity]
    every: 15min
    channels:
      gravity: {unit: SG, valid: [0.98, 1.2]}

fits:
  gravity: {y: hydrometer.gravity, label: Beer, window: 3d, min_span: 60h, per: d}
  final: {y: hydrometer.gravity, label: Final, model: exponential, window: run, settle: 2d, per: d}

alarms:
  finished: {fit: gravity, slope_within: 0.001, for: 12h}

log: {every: 1h}
