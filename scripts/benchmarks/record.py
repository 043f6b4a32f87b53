"""Long sample logs, written much faster than a daemon could."""

import gzip
import math
import random
import time

from pi_regress.hardware.clock import Clock
from pi_regress.inputs import Samples
from pi_regress.storage import rows
from pi_regress.times import DAY, timestamp


def write_history(config, count):
    """`count` rows of each BME280, ending a minute before this boot."""
    rng, boot_time = random.Random(0), round((time.time() - Clock().uptime()) * 1000)
    for sensor in config.sensors.values():
        (folder := config.log.dir / "samples" / sensor.name).mkdir(parents=True)
        length = count * sensor.every
        clock, start = rows.ClockState(boot_time - 60_000 - length, is_trusted=True), 0
        while start < length:
            stop = min(length, start + DAY - (start + clock.offset) % DAY)
            times = range(-(-start // sensor.every) * sensor.every, stop, sensor.every)
            columns = {
                name: [round(mean + 3 * math.sin(t / 4e7) + rng.gauss(0, 0.02), 4) for t in times]
                for name, mean in zip(sensor.channels, (21, 1010, 45), strict=True)
            }
            lines = rows.format_samples(
                Samples(sensor.name, rows.source_of(sensor), times, columns), "1-000001", clock
            )
            data = (rows.header(columns) + "".join(lines)).encode()
            path = folder / f"{timestamp(start + clock.offset)[:10]}.csv"
            if stop < length:
                path, data = path.with_suffix(".csv.gz"), gzip.compress(data, 1)
            path.write_bytes(data)
            start = stop
