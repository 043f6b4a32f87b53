# The three-hour pressure tendency that forecasters use, with a storm warning.
sensors:
  room: {driver: bme280, address: 0x76, every: 10s}

fits:
  barometer: {y: room.pressure, label: Press, window: 3h, per: h}

alarms:
  storm: {fit: barometer, slope_below: -1, for: 10min, pin: 17}

log: {every: 1min}
