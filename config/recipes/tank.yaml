# Days until the oil runs low, from a range finder in the lid.
sensors:
  tank:
    driver: hcsr04
    trigger: 23
    echo: 24
    every: 5min
    channels:
      distance: {unit: L, calibrate: [1200, -1000], valid: [0, 1200]}  # 1000 L a metre

fits:
  oil:
    y: tank.distance
    label: Oil
    window: 14d
    min_span: 2d
    per: d
    target: {below: 100}
    restart_on: {rise: 100}  # a delivery

alarms:
  order_oil: {fit: oil, eta_below: 7d, for: 6h}

log: {every: 1h}
