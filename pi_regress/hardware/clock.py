"""The boot clock, which never jumps, and the wall clock, which may."""

import ctypes
import time
from pathlib import Path

_TIME_ERROR = 5
_BEFORE_ANY_READING = 1_735_689_600  # 2025; an RTC without a battery starts long before


class Clock:
    """The system's clocks."""

    def __init__(self, rtcs: Path = Path("/sys/class/rtc")) -> None:
        self._rtcs = rtcs

    def uptime(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def wall(self) -> float:
        return time.time()

    def boot_id(self) -> str:
        return Path("/proc/sys/kernel/random/boot_id").read_text()

    def is_trusted(self) -> bool:
        """Whether the wall clock comes from NTP or a real RTC, rather than a guess."""
        # On a Pi 5 the board's own RTC comes first, with or without a battery.
        return self._is_synchronised() or any(map(self._agrees_with, self._rtcs.glob("rtc*")))

    def _is_synchronised(self) -> bool:
        query = ctypes.create_string_buffer(512)  # a zeroed `struct timex` changes nothing
        return ctypes.CDLL(None).adjtimex(query) not in (-1, _TIME_ERROR)

    def _agrees_with(self, folder: Path) -> bool:
        try:
            rtc = int((folder / "since_epoch").read_text())
        except (OSError, ValueError):
            return False
        return rtc > _BEFORE_ANY_READING and abs(rtc - self.wall()) < 5
