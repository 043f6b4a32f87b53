# When is the meat done? It nears the pit's temperature ever more slowly.
sensors:
  meat: {driver: ds18b20, id: 28-00000a1b2c3d, every: 5s}
  pit: {driver: ds18b20, id: 28-00000e4f5a6b, every: 5s}

fits:
  meat:
    y: meat.temperature
    model: exponential
    baseline: pit.temperature
    window: 30min
    target: {above: 90}

alarms:
  ready: {fit: meat, value_above: 90, pin: 17}

log: {every: 1min}
