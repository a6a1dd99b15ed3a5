"""A real MLflow server behind a relay that the test can cut."""

import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from support import finish, free_port, listens, runs_in, start, wait_for

pytestmark = pytest.mark.slow
JOB = ("episodes=4e7", "checkpoints=20")


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    cut = False

    def __init__(self, target):
        self.target = target
        super().__init__(("127.0.0.1", 0), None)

    def finish_request(self, client, _address):
        def pump(source, sink):
            with suppress(OSError):
                while (data := source.recv(65536)) and not self.cut:
                    sink.sendall(data)
            for end in (source, sink):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

        with socket.create_connection(("127.0.0.1", self.target)) as server:
            threading.Thread(target=pump, args=(server, client), daemon=True).start()
            pump(client, server)


@pytest.fixture
def relay(tmp_path, empty_store):
    (tmp_path / "server").mkdir()
    shutil.copy(empty_store, tmp_path / "server")
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    server = psutil.Popen(
        command, cwd=tmp_path / "server", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        wait_for(lambda: listens(port))
        with Relay(port) as relay:
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            relay.uri = f"http://me:hunter2@127.0.0.1:{relay.server_address[1]}"
            yield relay
            relay.shutdown()
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_a_short_outage_is_waited_out_and_a_long_one_loses_nothing(tmp_path, relay):
    store = tmp_path / "server"
    process = start(*JOB, f"tracking.uri={relay.uri}", cwd=tmp_path)
    wait_for(lambda: runs_in(store))
    relay.cut = True
    assert "Retrying" in process.stderr.readline()
    relay.cut = False
    said = "".join(process.communicate(timeout=120))
    assert process.returncode == 0, said

    # The second job begins with the server away, and the first ends so.
    process = start(
        *JOB,
        "-m",
        "seed=0,1",
        f"tracking.uri={relay.uri}",
        "tracking.retry_seconds=1",
        cwd=tmp_path,
    )
    wait_for(lambda: len(runs_in(store)) == 2)
    relay.cut = True
    said += "".join(process.communicate(timeout=120))
    assert process.returncode == 1
    assert "tttlab upload" in said
    kept = b"".join(file.read_bytes() for file in (tmp_path / "unsent").rglob("*.*"))
    relay.cut = False
    said += finish("upload", "--uri", relay.uri, cwd=tmp_path).stdout

    waited, uploaded, begun_offline = runs_in(store)
    assert {run.status for run in (waited, uploaded, begun_offline)} == {"FINISHED"}
    assert waited.points() == uploaded.points()
    assert len(begun_offline.points()) == len(waited.points())
    assert not (tmp_path / "unsent").exists()
    finish("check", begun_offline.id, "--uri", relay.uri, cwd=tmp_path)
    assert b"hunter2" not in kept + said.encode() + (store / "mlflow.db").read_bytes()
