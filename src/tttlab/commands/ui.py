"""Serve MLflow's UI for the store, on this machine only, and print a link to the runs."""

import http.client
import socket
import subprocess
import tempfile
import time
from contextlib import suppress

import psutil

from tttlab import checks
from tttlab.commands.main import DONE, INTERRUPTED
from tttlab.commands.terminal import Parser, say
from tttlab.errors import InputError, LabError
from tttlab.jobs.interrupts import stop_requests
from tttlab.tracking.address import resolve_address
from tttlab.tracking.browsing import runs_page, ui_process
from tttlab.tracking.store import open_store, store_as_input

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (checks.whole("--port", wanted, 0, 65535),):
        with suppress(OSError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"Port {wanted} is taken. Give another with --port, or none.")


def _answers(port: int) -> bool:
    connection = http.client.HTTPConnection(_HOST, port, timeout=1)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def _end(server: psutil.Process) -> None:
    """With its children, as `mlflow ui` only starts the real server. SQLite survives a kill."""
    with suppress(psutil.NoSuchProcess):
        family = [server, *server.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=3)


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
        say('For another experiment, click "Model training" at the top left, and Views.')
        return DONE

    port = _free_port(options.port)
    command, environment = ui_process(store, _HOST, port)
    say(f"Starting MLflow's UI for {address}. This takes a few seconds.")
    with tempfile.TemporaryFile() as log, stop_requests() as stop:
        server = psutil.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            announced = False
            while not stop.is_set():
                time.sleep(0.2)
                if server.poll() is not None and not stop.is_set():
                    log.seek(0)
                    ending = "\n".join(log.read().decode(errors="replace").splitlines()[-5:])
                    raise LabError(f"MLflow's UI stopped. It said:\n{address.redact(ending)}")
                if not announced and (announced := _answers(port)):
                    print(f"http://{_HOST}:{port}{page}", flush=True)
                    say("Open that link. Ctrl-C stops the UI.")
        finally:
            _end(server)
    return INTERRUPTED
