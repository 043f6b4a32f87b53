"""The key that opens the page, in a file that only those who may use the socket can read."""

import os
import secrets
from pathlib import Path

from pi_regress.config.values import WebConfig
from pi_regress.control.server import admit_administrators
from pi_regress.errors import PiRegressError
from pi_regress.hardware.network import reachable_host

KEY_FILE = "web.key"
KEY_BYTES = 16
KEY_LENGTH = 22


def stored_key(log_dir: Path, *, renew: bool = False) -> str:
    """Made if there is none. It is rewritten in place, so that the file keeps its permissions."""
    path, mode = log_dir / KEY_FILE, os.O_RDWR if renew else os.O_RDONLY
    try:
        if not path.exists():
            _create(path)
        # Root runs this too, in a folder that the service can write to.
        with open(os.open(path, mode | os.O_NOFOLLOW), "rb") as file:
            key = file.read(100).decode("ascii", "ignore").strip()
            if renew:
                key = secrets.token_urlsafe(KEY_BYTES)
                os.ftruncate(file.fileno(), os.pwrite(file.fileno(), f"{key}\n".encode(), 0))
                os.fsync(file.fileno())
    except PermissionError:
        cure = "use sudo, or join its group with `sudo adduser $USER pi-regress`"
        raise PiRegressError(f"this user may not use the key in {path}; {cure}") from None
    return key if len(key) >= KEY_LENGTH else stored_key(log_dir, renew=True)


def link(web: WebConfig, key: str) -> str:
    return f"http://{reachable_host(web.listen)}:{web.port}/?key={key}"


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
        if os.geteuid() == 0:  # `sudo pi-regress link` may come before the server's first start
            owner = path.parent.stat()
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.fchmod(file.fileno(), 0o660)
    admit_administrators(path)
