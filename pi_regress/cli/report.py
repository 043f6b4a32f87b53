"""Write one self-contained, printable HTML file: the runs, and each fitted channel's history."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pi_regress.cli import options
from pi_regress.errors import InputError
from pi_regress.web.printable import printable_report
from pi_regress.web.sources import Sources


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.html")
    parser.add_argument(
        "--run",
        action="append",
        metavar="RUN",
        help="only this run, by number or label; repeatable",
    )
    options.add_range(parser)
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    if arguments.file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the file's name must end in .html, unlike {arguments.file.name!r}")
    sources = Sources(arguments.config)
    page = printable_report(sources, *options.time_range(arguments), arguments.run or ())
    try:
        arguments.file.write_text(page, "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {arguments.file}: {error.strerror}") from None
    print(f"Wrote {arguments.file}.")
