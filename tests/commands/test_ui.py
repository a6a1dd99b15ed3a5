import shutil
import signal
import subprocess
import sys
import urllib.request
from urllib.parse import urlparse

import psutil
import pytest
from playwright.sync_api import expect
from support import ROOT, SMALL, finish, free_port, listens, runs_in, start, wait_for

pytestmark = pytest.mark.slow


def test_the_link_opens_on_the_runs_with_their_charts_and_artifacts_after_a_move(tmp_path, page):
    (tmp_path / "old").mkdir()
    finish("episodes=5000", cwd=tmp_path / "old")
    folder = (tmp_path / "old").rename(tmp_path / "größe? 100%20 new")
    (run,) = runs_in(folder)
    server = start("ui", "--port", "0", cwd=folder)
    try:
        link = server.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:")
        page.set_viewport_size({"width": 1500, "height": 1000})
        page.goto(link)
        page.get_by_role("link", name=run.name).click()
        page.get_by_role("tab", name="Model metrics").click()
        page.get_by_placeholder("Search metric charts").fill("win_rate")
        page.get_by_role("heading", name="win_rate").wait_for()
        page.locator(".js-plotly-plot .scatterlayer path").first.wait_for(state="attached")

        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("explorer.html").first.click()
        explorer = page.frame_locator("iframe")
        explorer.locator("[data-field='4']").click()
        explorer.get_by_text("The agent took field").wait_for()
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)
    assert server.returncode == 130
    assert not listens(urlparse(link).port)


def test_every_experiment_opens_best_first_even_one_that_is_run_with_the_ui_open(lab, cli, page):
    def shows_best_first(runs):
        for row, run in enumerate(sorted(runs, key=lambda run: -run.metrics["exact/win"])):
            win, alpha = (
                page.locator(f"[row-index='{row}'] [col-id*='{key}']")
                for key in ("exact/win", "agent.alpha")
            )
            assert float(win.inner_text()) == pytest.approx(run.metrics["exact/win"])
            assert alpha.inner_text() == run.params["agent.alpha"]
            expect(win).to_be_in_viewport(ratio=0.9)

    cli("-m", "agent.alpha=0.01,0.5,0.1", "episodes=5000", "tracking.experiment=earlier")
    server = start("ui", "--port", "0", cwd=lab)
    try:
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(server.stdout.readline().strip())
        shows_best_first(runs := runs_in(lab))
        links = page.locator("a[href$='/runs']")
        breadcrumb, sidebar = links.filter(has_text="earlier"), links.filter(has_text="Runs").first
        for way_back in (page.go_back, breadcrumb.click, sidebar.click):
            page.get_by_role("link", name=runs[0].name).click()
            page.get_by_role("tab", name="Artifacts").wait_for()
            way_back()
            shows_best_first(runs)
        page.reload()
        shows_best_first(runs)
        new_tab = page.url.partition("/runs")[0]
        page.goto("about:blank")
        page.goto(new_tab)
        shows_best_first(runs)

        grid = ("agent.alpha=0.02,0.6", "agent.gamma=0.9,1", "agent.epsilon=0.1,0.2")
        cli("-m", *grid, "episodes=5000", "tracking.experiment=later")
        page.get_by_role("link", name="Experiments").first.click()
        page.get_by_role("link", name="later").click()
        page.get_by_role("link", name="a=0.6 e=0.2 g=1 qlearn vs random").wait_for()
        shows_best_first(runs_in(lab)[3:])
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)


def test_plain_mlflow_ui_shows_the_runs_too(tmp_path):
    finish(*SMALL, cwd=tmp_path)
    (run,), port = runs_in(tmp_path), free_port()
    command = [sys.executable, "-m", "mlflow", "ui", "--port", str(port), "--workers", "1"]
    server = psutil.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        wait_for(lambda: listens(port))
        address = f"http://127.0.0.1:{port}/api/2.0/mlflow/artifacts/list?run_id={run.id}"
        with urllib.request.urlopen(address, timeout=120) as answer:
            assert b"learning_curve.png" in answer.read()
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_an_older_store_is_shown_and_left_as_it_is(tmp_path, page):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    before, (run,) = (tmp_path / "mlflow.db").read_bytes(), runs_in(tmp_path)
    server = start("ui", "--port", "0", cwd=tmp_path)
    try:
        page.goto(server.stdout.readline().strip())
        page.get_by_role("link", name=run.name).click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("curves.parquet").first.wait_for()
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)
    assert (tmp_path / "mlflow.db").read_bytes() == before
