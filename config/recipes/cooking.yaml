# When is the meat done? One thermocouple, in its thickest part.
sensors:
  meat: {driver: iio, device: maxim_thermocouple, every: 10s, channels: {temp: {}}}

fits:
  meat: {y: meat.temp, label: Meat, window: 1h, min_span: 2min, target: {above: 90}}

alarms:
  ready: {fit: meat, value_above: 90, for: 2min, pin: 17}

log: {every: 1min}
