# pi-regress settings. Everything is optional: as it stands, this file finds the sensors and
# the LCD by itself and shows a trend for each reading.
#
# To change something, remove the "# " from the start of its lines, keeping the indentation.
# Then:  pi-regress check && sudo systemctl restart pi-regress
# `pi-regress scan` prints the settings for whatever is attached.

# What to read. Left out: whatever can be identified safely, then the CPU temperature.

# sensors:
#   room:
#     driver: bme280          # channels: temperature (°C), pressure (hPa), humidity (%)
#     address: 0x76
#     every: 1s
#     channels:
#       temperature:
#         calibrate: [-0.5, 1]  # a polynomial, constant first: this takes off 0.5
#         valid: [-20, 60]      # anything else stays out of the fits

# What to work out. Left out: a trend for each channel, over 3h for pressure and 1h for the rest.

# fits:
#   barometer:
#     y: room.pressure
#     label: Press
#     window: 3h              # or "600 samples", or "run": everything since the last reset
#     per: h                  # the slope's unit of time: s, min, h or d
#   warming:
#     y: room.temperature
#     label: Temp
#     window: 20min
#     target: 25              # when will it get there?

# When to raise the alarm: on the display, in the log and, if you like, on a pin.

# alarms:
#   storm: {fit: barometer, slope_below: -1, for: 10min, pin: 17}
#   silent: {fit: barometer, stale: true}

# Left out: a 16x2 LCD at 0x27 or 0x3f, if one answers. "display: none" for no display.

# display: {driver: hd44780, address: 0x27, size: 16x2}

# A push button from this pin to ground. Press: next page. Hold: new run.

# button: {pin: 27}

# Nothing is ever deleted unless you set "keep".

# log:
#   dir: /var/lib/pi-regress
#   every: 10s
#   keep: 365d

# Alarms and results on your phone. docs/notices.md says where the addresses go.

# notify: {name: cellar}

# A page for phones on your network. "pi-regress link" prints its address, with the key.

# web: {port: 9848}

# Home Assistant and Prometheus. Both are off unless you ask for them.

# mqtt: {host: homeassistant.local, name: cellar}
# metrics: {listen: 0.0.0.0, port: 9847}
