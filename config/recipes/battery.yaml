# Hours until a 12 V lead-acid battery under a steady load needs charging.
sensors:
  supply: {driver: ina219, shunt: 0.1, every: 10s}

fits:
  battery:
    y: supply.voltage
    label: Batt
    window: run
    min_span: 5min
    target: {below: 11.8}
    restart_on: {rise: 0.5}  # it has been charged

alarms:
  nearly_flat: {fit: battery, eta_below: 2h, for: 5min, pin: 17}
  flat: {fit: battery, value_below: 11.8, for: 1min, pin: 17}

log: {every: 1min}
