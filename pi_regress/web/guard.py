"""Who may look, and who may act."""

import socket
from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from bottle import abort, request, response

from pi_regress.config.values import WebConfig
from pi_regress.web.key import stored_key

# No stranger can register a name that ends in one of these, and point it at this machine.
HOME_SUFFIXES = ("", ".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain")
COOKIE_SECONDS = 400 * 86400  # the longest that browsers allow
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Checks the request that is being served: its host, its origin and its key."""

    def __init__(self, web: WebConfig, log_dir: Path) -> None:
        self._web, self._log_dir = web, log_dir
        self._cookie = f"pi-regress-{web.port}"
        own = socket.gethostname().lower()
        self._names = {own.partition(".")[0] + suffix for suffix in HOME_SUFFIXES}
        self._names |= {own, "localhost", web.listen.lower()}

    def check(self) -> None:
        host = request.environ.get("HTTP_HOST", "")
        if not self._is_ours(host):
            abort(403, "This is not the Pi's own name. Use the address from `pi-regress link`.")
        if request.get_header("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Requests from other sites are refused.")
        is_looking = request.method in ("GET", "HEAD")
        is_data = request.path.startswith("/api/") or request.path == "/"
        if not (is_looking and (self._web.anyone_may_look or not is_data)) and not self.has_key():
            abort(401, "This needs the key. Run `pi-regress link` on the Pi, and open that link.")
        # Another site's form cannot send this type, and its script would have to ask first.
        if not is_looking and request.content_type.partition(";")[0] != "application/json":
            abort(415, "Send JSON.")

    def has_key(self) -> bool:
        bearer = request.get_header("Authorization", "").removeprefix("Bearer ")
        offered = (request.query.get("key"), request.cookies.get(self._cookie), bearer)
        key = stored_key(self._log_dir).encode()  # read each time, so `link --new` acts at once
        return any(compare_digest(each.encode(), key) for each in offered if each)

    def remember_key(self) -> None:
        cookie = f"{self._cookie}={stored_key(self._log_dir)}; Max-Age={COOKIE_SECONDS}"
        response.add_header("Set-Cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
            return name in self._names or bool(ip_address(name))
        return False
