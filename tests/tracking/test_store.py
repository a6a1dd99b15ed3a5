import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from support import SMALL, TTTLAB, finish, free_port, needs, runs_in, start

from tttlab.tracking.address import Address, resolve_address


@pytest.mark.parametrize("name", ["with space", "größe", "100%20", "what?x=1"])
def test_a_folder_can_be_zipped_and_opened_elsewhere(lab, cli, monkeypatch, tmp_path_factory, name):
    if os.name == "nt" and "?" in name:
        pytest.skip("Windows allows no ? in a name")
    cli(*SMALL)
    elsewhere = tmp_path_factory.mktemp("sent")
    shutil.unpack_archive(shutil.make_archive(elsewhere / "lab", "zip", lab), elsewhere / name)
    shutil.rmtree(lab / "mlartifacts")
    cli("check", "latest", "--uri", f"sqlite:///{elsewhere / name}/mlflow.db")
    monkeypatch.chdir(elsewhere / name)
    cli(*SMALL)

    import mlflow

    client = mlflow.MlflowClient(resolve_address(None).uri)
    for run in runs_in(elsewhere / name):
        assert "curves.parquet" in [entry.path for entry in client.list_artifacts(run.id)]
        assert run.artifacts.is_dir()
    assert {path.name for path in elsewhere.iterdir()} == {"lab.zip", name}


def test_a_store_is_created_where_the_environment_says(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///a%b c/mlflow.db")
    monkeypatch.setenv("MLFLOW_RUN_ID", "0" * 32)  # would capture a run of MLflow's fluent API
    cli(*SMALL)
    assert [run.status for run in runs_in(tmp_path / "a%b c")] == ["FINISHED"]


@pytest.mark.slow
def test_a_damaged_run_is_left_out_of_a_report_and_run_again_on_resuming(lab, cli):
    sweep = ("-m", *SMALL, "agent.alpha=0.1,0.2")
    cli(*sweep)
    damaged, _ = runs_in(lab)
    content = bytearray((damaged.artifacts / "curves.parquet").read_bytes())
    content[200] ^= 1
    (damaged.artifacts / "curves.parquet").write_bytes(content)
    assert "damaged" in "".join(vars(cli("report")).values())
    cli(*sweep, "resume=true")
    assert [run.params["agent.alpha"] for run in runs_in(lab)] == ["0.1", "0.2", "0.1"]
    cli("report")
    assert len((lab / "report/summary.csv").read_text("utf-8").splitlines()) == 3


def test_a_store_that_cannot_be_used_is_reported_and_left_alone(cli, tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database, " * 100)
    assert "damaged" in cli(code=2).err
    assert "cannot be used" in cli("tracking.uri=mlflow.db/inside.db", code=2).err
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    assert "no MLflow store" in cli("tracking.uri=other.db", code=2).err
    shown = cli(f"tracking.uri=http://me:hunter2@127.0.0.1:{free_port()}", code=2).err
    assert "does not answer" in shown
    assert "hunter2" not in shown
    assert (tmp_path / "mlflow.db").read_text() == "not a database, " * 100


@pytest.mark.parametrize(
    "uri",
    [
        "https://me:p@ss/w0rd@host/x",
        "postgresql://host/db?user=me&password=w0rd",
        "http://w0rd@host",
    ],
)
def test_credentials_are_taken_out_of_any_text(uri):
    address = Address(uri)
    assert "w0rd" not in repr(address) + address.redact(f"Failed: {uri}/api")
    assert "host" in repr(address)


def test_mlflow_is_told_not_to_call_out_before_it_is_imported(tmp_path):
    code = """
import os, sys
from unittest import mock
sys.modules["mlflow"] = mock.Mock()  # so that nothing can call out if this fails
from tttlab.tracking.library import mlflow
mlflow()
print(os.environ["MLFLOW_DISABLE_TELEMETRY"], repr(os.environ["MLFLOW_MODEL_CATALOG_URI"]))
"""
    bare = {key: value for key, value in os.environ.items() if not key.startswith("MLFLOW")}
    assert (
        finish("-c", code, program=[sys.executable], cwd=tmp_path, env=bare).stdout == "true ''\n"
    )


@pytest.mark.slow
def test_sixteen_processes_share_a_fresh_store(tmp_path):
    processes = [start(f"seed={n}", "episodes=2000", cwd=tmp_path) for n in range(16)]
    for process in processes:
        _, said = process.communicate(timeout=900)
        assert process.returncode == 0, said
    runs = runs_in(tmp_path)
    assert sorted(int(run.params["seed"]) for run in runs) == list(range(16))
    for run in runs:
        assert run.status == "FINISHED"
        assert len(run.points()) == run.curves.drop(columns=["seed", "episode"]).size


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(tmp_path):
    needs(shutil.which("unshare") and os.geteuid() == 0, "root, to mount a small disk")
    script = """
        export TMPDIR=$PWD
        mount -t tmpfs -o size=6m none disk && cd disk && "$@" episodes=100 >/dev/null || exit 1
        cat /dev/zero >ballast 2>/dev/null
        "$@" episodes=100 seed=1 2>../at-start >/dev/null; echo "code $?"
        truncate -s -200K ballast
        "$@" episodes=100 seed=2 2>../at-end >/dev/null; echo "code $?"
        "$@" check latest | head -1
        rm ballast
        "$@" upload $(sed -n 's/.* upload //p' ../at-end) && "$@" check latest | head -1
    """
    (tmp_path / "disk").mkdir()
    out = finish("-m", "sh", "-c", script, "sh", *TTTLAB, program=["unshare"], cwd=tmp_path).stdout
    at_start, at_end, earlier, _, uploaded = out.splitlines()
    assert at_start == at_end == "code 1"
    assert ("seed 0" in earlier, "seed 2" in uploaded) == (True, True)
    for message in ("at-start", "at-end"):
        assert "is full" in (tmp_path / message).read_text()
        assert "Traceback" not in (tmp_path / message).read_text()
