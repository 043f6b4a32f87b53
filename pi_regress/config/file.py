"""Finding the configuration file and the log folder: all that it takes to reach the daemon."""

import os
from pathlib import Path

from pi_regress.config.values import LogConfig
from pi_regress.errors import ConfigError
from pi_regress.settings import document
from pi_regress.settings.setting import Setting
from pi_regress.times import DAY, SECOND

SEARCHED = (
    Path("/boot/firmware/pi-regress.yaml"),
    Path("/boot/pi-regress.yaml"),
    Path("/etc/pi-regress/pi-regress.yaml"),
)
USUAL_LOG_DIR = "/var/lib/pi-regress"


def open_document(path: Path | None) -> tuple[Setting, Path | None]:
    """The given file, or the first that exists, or an empty configuration."""
    path = path or next(filter(os.path.exists, SEARCHED), None)
    if path is None:
        return Setting(document.Node(1, None), "the defaults"), None
    try:
        with path.open("rb") as file:
            data = file.read(document.MOST_BYTES + 1)
    except OSError as error:
        raise ConfigError(str(path), None, f"cannot read it: {error.strerror}") from None
    return Setting(document.parse(data, str(path)), str(path)), path


def folder_of(config_path: Path | None) -> Path:
    """What relative paths start from, so that every command finds the same files from anywhere."""
    return config_path.absolute().parent if config_path else Path()


def read_log(setting: Setting, config_path: Path | None) -> LogConfig:
    setting.allow("dir", "every", "keep")
    folder = setting["dir"].text(USUAL_LOG_DIR)
    if not folder:
        setting["dir"].fail("has no value")
    try:
        path = Path(folder).expanduser()
    except RuntimeError:
        setting["dir"].fail(f"there is no such home folder as {folder!r}")
    return LogConfig(
        dir=folder_of(config_path) / path,
        every=setting["every"].duration(10 * SECOND, least=100),
        keep=setting["keep"].duration(least=DAY) if setting["keep"] else None,
    )
