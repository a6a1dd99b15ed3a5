"""Upgrade an SQLite store of an older MLflow, and keep the old file beside it."""

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, say
from tttlab.tracking import sqlite_file
from tttlab.tracking.address import resolve_address
from tttlab.tracking.failures import explained
from tttlab.tracking.precheck import precheck
from tttlab.tracking.store import store_as_input
from tttlab.tracking.upgrading import upgrade


def run(arguments: list[str]) -> int:
    parser = Parser("upgrade", __doc__)
    parser.add_store_option()
    address = resolve_address(parser.parse_args(arguments).uri)
    with store_as_input(), explained(address):
        file = address.file
        if file and sqlite_file.exists(file) and upgrade(address, file, asked=True):
            return DONE
        precheck(address, writing=False)  # says how a database is upgraded
    if address.is_server:
        say(f"{address} is a server. Whoever runs it upgrades its store.")
    else:
        say(f"{address} needs no upgrade.")
    return DONE
