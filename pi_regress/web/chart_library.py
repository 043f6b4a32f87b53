"""plotly.js, from the `plotly` package, which is too large to import."""

import gzip
import shutil
import threading
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from bottle import request, response

from pi_regress.errors import PiRegressError

FROM_DEBIAN = Path("/usr/share/python3-plotly/plotly.js")


class ChartLibrary:
    """The file, compressed once, when it is first asked for."""

    def __init__(self) -> None:
        if not ((spec := find_spec("plotly")) and spec.origin):
            raise PiRegressError("the page needs plotly: sudo apt install python3-plotly")
        from_pip = Path(spec.origin).with_name("package_data") / "plotly.min.js"
        self._path = from_pip if from_pip.exists() else FROM_DEBIAN
        self._tag = f'W/"{self._path.stat().st_size}"'
        self._compressing, self._compressed = threading.Lock(), b""

    def serve(self) -> BinaryIO | bytes:
        """A file, which the server sends without holding a thread or a copy for each viewer."""
        response.content_type = "text/javascript; charset=utf-8"
        response.set_header("Cache-Control", "max-age=604800")
        response.set_header("Vary", "Accept-Encoding")
        response.set_header("ETag", self._tag)
        if request.get_header("If-None-Match") == self._tag:
            response.status = 304
            return b""
        if "gzip" not in request.get_header("Accept-Encoding", ""):
            return self._path.open("rb")
        response.set_header("Content-Encoding", "gzip")
        with self._compressing:
            if not self._compressed:
                packed = BytesIO()
                with self._path.open("rb") as plain, gzip.GzipFile("", "wb", 6, packed) as packer:
                    shutil.copyfileobj(plain, packer)
                self._compressed = packed.getvalue()
        return BytesIO(self._compressed)
