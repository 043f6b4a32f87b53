import random
import time

from benchmarks.daemon import CONFIG, ON_FAKE_BUS
from benchmarks.measure import start

from pi_regress.hardware.clock import Clock
from pi_regress.recovery.checkpoint import Checkpoint
from pi_regress.storage.rows import parse


def main(folder):
    (config := folder / "c.yaml").write_text(CONFIG.replace("dir: .", "dir: ., every: 1s"))
    rng, losses, stored = random.Random(1), [], 0
    for _ in range(200):
        began, process = Clock().uptime(), start(*ON_FAKE_BUS, "run", "--config", config)
        time.sleep(rng.uniform(0.05, 3))
        process.kill()
        killed = Clock().uptime()
        process.wait()
        texts = [path.read_text() for path in sorted(folder.glob("samples/room/*.csv"))]
        rows = [
            row for text in texts for line in text.splitlines(True)[1:] for row in parse(line, 3)
        ]
        assert all(rows) and len(rows) >= stored and all(text[-1:] == "\n" for text in texts)
        log = "".join(path.read_text() for path in folder.glob("fits.log"))
        assert all(line[:5] == "time=" and line[-1] == "\n" for line in log.splitlines(True))
        assert Checkpoint.read(folder / "checkpoint") or not (folder / "checkpoint").exists()
        stored = len(rows)
        losses.append(killed - max(began, rows[-1].times[0] / 1000 if rows else 0))
    print(f"200 kills, {stored} rows, every file whole; the longest loss was {max(losses):.2f} s")
    assert max(losses) <= 1
