# Pressure decay. Fill the part, close the valve and hold the button.
sensors:
  vessel:
    driver: ads1115
    address: 0x48
    inputs: [a0]
    every: 250ms
    channels:
      a0: {unit: mbar, calibrate: [-1250, 2500]}  # a 10 bar gauge that gives 0.5 to 4.5 V
  gas: {driver: sht4x, every: 1s}

fits:
  leak:
    y: vessel.a0
    window: run
    start: button
    settle: 2min
    length: 2min
    per: min
    compensate: {gas: gas.temperature, ambient: 1013}
    pass: {slope_above: -3, value_above: 5500}

button: {pin: 27}
