"""The file of Apprise URLs. They are secrets, so no message quotes any part of one."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from pi_regress.errors import InputError

CREDENTIAL = "pi-regress.notify-urls"
CREDENTIAL_STORE = "/etc/credstore"
MOST_URLS = 10
MOST_CHARACTERS = 65536


class Recipient(NamedTuple):
    """One URL, and the line that it stands on."""

    line: int
    url: str

    @property
    def key(self) -> str:
        """Tells it from the others after the file has been edited."""
        return f"{crc32(self.url.encode()):08x}"


class NotPermitted(InputError):
    """The file of URLs is not for this user to read."""


def read_recipients(urls_file: Path | None) -> list[Recipient]:
    """From `urls_file`, or else from the systemd credential."""
    path = urls_file or Path(os.environ.get("CREDENTIALS_DIRECTORY", CREDENTIAL_STORE), CREDENTIAL)
    shown = urls_file or Path(CREDENTIAL_STORE, CREDENTIAL)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        kind = NotPermitted if isinstance(error, PermissionError) else InputError
        raise kind(f"cannot read the URLs in {shown}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{shown} is not UTF-8 text; save it as that") from None
    lines: dict[str, int] = {}
    for number, line in enumerate(text.splitlines(), 1):
        uncommented = re.sub(r"(^|\s)#.*", "", line)
        for part in re.split(r"[\s,;](?=[\"']?\w+://)", uncommented):
            if url := part.strip().strip("\"',;"):
                lines.setdefault(url, number)
    if len(lines) > MOST_URLS or len(text) > MOST_CHARACTERS:
        raise InputError(f"{shown} is too long; it may hold {MOST_URLS} URLs, one a line")
    if not lines:
        raise InputError(f"{shown} holds no URL; write one a line, like ntfys://ntfy.sh/TOPIC")
    return [Recipient(number, url) for url, number in lines.items()]
