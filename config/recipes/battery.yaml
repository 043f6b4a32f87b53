# Hours until a lead-acid battery under a steady load is flat.
sensors:
  supply: {driver: ina219, shunt: 0.1, every: 10s}

fits:
  battery: {y: supply.voltage, label: Batt, window: 2h, per: h, target: {below: 11.8}}

alarms:
  nearly_flat: {fit: battery, eta_below: 2h, for: 5min, pin: 17}

log: {every: 1min}
