"""Serve MLflow's UI for the store, on this machine only, and print a link to the runs."""

import socket
from contextlib import suppress

from tttlab import checks
from tttlab.commands.main import DONE, INTERRUPTED
from tttlab.commands.terminal import Parser, say
from tttlab.errors import InputError
from tttlab.invocation import command_line
from tttlab.tracking.address import resolve_address
from tttlab.tracking.browsing import runs_page
from tttlab.tracking.store import open_store, store_as_input
from tttlab.tracking.ui_app import web_server

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def _listen(wanted: int | None) -> socket.socket:
    for port in (_USUAL_PORT, 0) if wanted is None else (checks.whole("--port", wanted, 0, 65535),):
        with suppress(OSError):
            return socket.create_server((_HOST, port))
    raise InputError(f"Port {wanted} is taken. Give another with --port, or none.")


def run(arguments: list[str]) -> int:
    parser = Parser("ui", __doc__)
    parser.add_argument("--port", type=int, help=f"default: {_USUAL_PORT}, or any free one")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    address = resolve_address(options.uri)
    with store_as_input():
        store = open_store(address, writing=False)
        latest = store.latest_run()
        page = runs_page(store, latest.experiment_id if latest else "0")
    if address.is_server:
        say("This store is a server, with a UI of its own:")
        print(f"{address}{page}", flush=True)
        say('For another experiment, click "Model training" at the top left.')
        return DONE

    with _listen(options.port) as listener:
        server = web_server(store)
        if store.is_copy:
            upgrade = command_line("upgrade", "--uri", address.uri)
            say(f"This store is from an older MLflow. To change runs in the UI, run: {upgrade}")
        print(f"http://{_HOST}:{listener.getsockname()[1]}{page}", flush=True)
        say(f"Open that link to browse {address}. Ctrl-C stops the UI.")
        server.run([listener])
    return INTERRUPTED
