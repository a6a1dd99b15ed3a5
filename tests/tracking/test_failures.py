"""What a user is told when a server or a file fails. Each server is the test's own, on loopback."""

import json
import shutil
import sqlite3
import ssl
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import SMALL, finish, needs, query, runs_in

from tttlab.tracking import sqlite_file
from tttlab.tracking.address import resolve_address
from tttlab.tracking.failures import StoreError
from tttlab.tracking.library import mlflow
from tttlab.tracking.precheck import precheck
from tttlab.tracking.store import Store


@contextmanager
def serving(status, body="", health=200, tls=None, first=()):
    first = list(first)  # the statuses with which it begins

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path == "/health":
                self.send_response(health)
            else:
                self.send_response(first.pop(0) if first else status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield resolve_address(f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("answer", "told", "passing"),
    [
        (
            {"status": 500, "body": "connection timed out; the disk is full"},
            "with an error.* 500",
            True,
        ),
        ({"status": 500, "health": 500}, "HTTP 500", True),
        ({"status": 500, "body": '{"error_code": "INTERNAL_ERROR"}'}, "HTTP 500", True),
        ({"status": 503}, "with an error.* 503", True),
        ({"status": 401, "health": 401}, "refused the credentials", False),
        ({"status": 403, "body": "Zugriff verweigert"}, "refused the credentials", False),
        ({"status": 404, "health": 404}, "names an MLflow server", True),
        ({"status": 200, "body": "<html>"}, "names an MLflow server", True),
        (
            {
                "status": 400,
                "body": json.dumps({"error_code": "INVALID_PARAMETER_VALUE", "message": "locked"}),
            },
            "locked",
            False,
        ),
    ],
)
def test_a_servers_failure_is_told_by_its_code_and_not_its_words(answer, told, passing):
    with serving(**answer) as address, pytest.raises(StoreError, match=told) as failure:
        Store(address, writing=True).experiments()
    assert (failure.value.passing, failure.value.disk_full) == (passing, False)


def test_a_reader_and_the_users_own_calls_outlast_a_busy_server_and_a_writer_is_told_at_once():
    with serving(200, "{}", first=[429]) as address:
        assert Store(address, writing=False).experiments() == {}
    with serving(200, "{}", first=[429, 429]) as address:
        with pytest.raises(StoreError, match="with an error"):
            Store(address, writing=True).experiments()
        assert mlflow().MlflowClient(address.uri).search_experiments() == []
    assert mlflow().environment_variables.MLFLOW_HTTP_REQUEST_TIMEOUT.get() == 120


def test_the_probe_shows_the_client_certificate(tmp_path, monkeypatch):
    openssl, pem = needs(shutil.which("openssl"), "openssl"), tmp_path / "both.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    finish(*options.split(), *more.split(), program=[openssl], cwd=tmp_path)
    pem.write_text((tmp_path / "key.pem").read_text() + (tmp_path / "cert.pem").read_text())
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    tls.load_cert_chain(pem)
    tls.verify_mode = ssl.CERT_REQUIRED
    with serving(200, "{}", tls=tls) as address:
        with pytest.raises(StoreError, match="SERVER_CERT_PATH"):
            precheck(address)
        monkeypatch.setenv("MLFLOW_TRACKING_SERVER_CERT_PATH", str(pem))
        with pytest.raises(StoreError):
            precheck(address)
        monkeypatch.setenv("MLFLOW_TRACKING_CLIENT_CERT_PATH", str(pem))
        assert Store(address, writing=False).experiments() == {}


def test_a_locked_store_is_waited_for_as_long_as_stated(lab, monkeypatch):
    store = Store(resolve_address(None), writing=True)
    with store._client._tracking_client.store.ManagedSessionMaker() as session:
        assert session.connection().exec_driver_sql("PRAGMA busy_timeout").scalar() == 60_000
    monkeypatch.setattr(sqlite_file, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(lab / "mlflow.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked by another program") as failure:
            store.experiment_id("new", create=True)
    assert failure.value.passing


@pytest.mark.parametrize("where", [0, 0.5, None], ids=["header", "middle", "cut off"])
def test_the_precheck_finds_a_damaged_store(lab, where):
    content = bytearray((lab / "mlflow.db").read_bytes())
    if where is None:
        del content[len(content) // 2 :]
    else:
        start = int(len(content) * where) // 4096 * 4096
        content[start : start + 4096] = b"?" * 4096
    (lab / "mlflow.db").write_bytes(content)
    with pytest.raises(StoreError, match="damaged"):
        precheck(resolve_address(None))
    assert (lab / "mlflow.db").read_bytes() == content


@pytest.mark.parametrize("name", ["mlflow.db", "new/deep/mlflow.db"])
def test_the_precheck_finds_a_read_only_folder(lab, monkeypatch, name):
    # Permissions do not stop root, as whom CI runs.
    monkeypatch.setattr("os.access", lambda path, _: path != lab)
    with pytest.raises(StoreError, match="read-only"):
        precheck(resolve_address(name))


def test_the_precheck_changes_nothing_and_does_not_import_mlflow(lab):
    code = """import sys
from tttlab.tracking.address import resolve_address
from tttlab.tracking.precheck import precheck
precheck(resolve_address(None))
precheck(resolve_address("new/runs.db"))
assert not {"mlflow", "sqlalchemy"} & set(sys.modules)"""
    finish("-c", code, program=[sys.executable], cwd=lab)
    assert [each.name for each in lab.iterdir()] == ["mlflow.db"]


@pytest.mark.slow
def test_a_deleted_experiment_comes_back_by_the_command_as_printed(lab, cli, tmp_path_factory):
    query(lab, "UPDATE experiments SET lifecycle_stage = 'deleted'")
    advice = cli(*SMALL, "tracking.experiment=Default", code=2).err.partition("bring it back: ")[2]
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    subprocess.run(advice, shell=True, check=True, cwd=elsewhere, env={"PATH": "/usr/bin:/bin"})
    cli(*SMALL, "tracking.experiment=Default")
    assert [run.status for run in runs_in(lab)] == ["FINISHED"]
    assert not any(elsewhere.iterdir())
