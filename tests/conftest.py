import io
import logging
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import needs

from tttlab.commands import main
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# No test may reach the developer's own store, or let MLflow call out.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_DISABLE_AGENT_HINT="1",
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Store(resolve_address(str(file)), writing=True)
    (file.parent / "mlartifacts").rmdir()
    return file


@pytest.fixture
def lab(tmp_path, empty_store, monkeypatch):
    """The working directory, with a store in it. Copying one is quicker than creating it."""
    shutil.copy(empty_store, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Hydra's set-up of logging closes every handler, and OpenSpiel's would close pytest's stream.
    monkeypatch.setattr(logging, "shutdown", lambda *_: None)

    def run(*arguments, code=0, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        capsys.readouterr()
        actual = main.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert actual == code, out + err
        assert "Traceback" not in err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def page():
    """A page in headless Chromium. A request to another host is refused, and fails the test."""
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.errors, page.outside_requests = [], []
        page.on("pageerror", lambda error: page.errors.append(error))

        def refuse(route):
            page.outside_requests.append(route.request.url)
            route.abort()

        page.route(
            lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse
        )
        yield page
        browser.close()
    assert page.outside_requests == []
