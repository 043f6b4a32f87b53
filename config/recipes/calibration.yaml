# Calibrate an analogue sensor against a reference, as both cool in the same bath.
# Then `pi-regress status` prints the line to paste under the sensor's channel.
sensors:
  reference: {driver: ds18b20, every: 5s}
  probe: {driver: ads1115, address: 0x48, inputs: [a0], every: 1s}

fits:
  calibration: {y: reference.temperature, x: probe.a0, label: Cal, degree: 2, window: run}

log: {every: 1min}
