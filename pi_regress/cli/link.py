"""Print the page's address with its key, and the same as a QR code."""

from argparse import ArgumentParser, Namespace

import segno

from pi_regress.cli import options
from pi_regress.cli.web import web_section
from pi_regress.web.key import link, stored_key


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--new", action="store_true", help="make a new key; old links stop working")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    web = web_section(arguments.config)
    address = link(web, stored_key(options.log_dir(arguments.config), renew=arguments.new))
    print(address)
    segno.make_qr(address).terminal(compact=True)
