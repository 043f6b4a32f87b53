# Is the room warming, and is the weather changing? One BME280.
sensors:
  room: {driver: bme280, address: 0x76, every: 1s}

fits:
  temperature: {y: room.temperature, label: Temp, window: 10min}
  pressure: {y: room.pressure, label: Press, window: 10min}
  humidity: {y: room.humidity, label: Humid, window: 10min}
