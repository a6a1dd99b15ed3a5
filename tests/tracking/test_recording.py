"""From a recorder into a store and back, with no training."""

import errno
import json
import shutil
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import ROOT, free_port, query, runs_in

from tttlab.errors import InputError
from tttlab.files import scratch_folder
from tttlab.tracking import sqlite_file
from tttlab.tracking.address import resolve_address
from tttlab.tracking.digests import has_changed
from tttlab.tracking.library import mlflow
from tttlab.tracking.liveness import is_alive, this_process
from tttlab.tracking.reading import is_whole, load_curves
from tttlab.tracking.recorder import ARTIFACTS, Record, Recorder, UnsentError
from tttlab.tracking.run import FORMAT_TAG, NAME_TAG, PROCESS_TAG, Point, Run
from tttlab.tracking.store import Store, open_store

FILES = {"config.yaml": b"seed: 0\n", "source/agent/größe 1.py": b"pass\n", "empty": b""}


def record(uri=None, experiment="lab", retry_seconds=0, on_wait=print):
    run = Record(experiment, "name", {"seed": "0"}, {FORMAT_TAG: "1"})
    recorder = Recorder(resolve_address(uri), run, retry_seconds)
    recorder.log(10, {"win_rate": 0.25})
    with scratch_folder() as folder:
        for name, content in FILES.items():
            (folder / ARTIFACTS / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / ARTIFACTS / name).write_bytes(content)
        recorder.finish("FINISHED", "", folder, lambda: False, on_wait)
    return recorder.run_id


def set_aside(**options):
    with pytest.raises(UnsentError) as failure:
        record(f"http://127.0.0.1:{free_port()}", **options)
    return failure.value.folder


def opened(folder):
    return Store(resolve_address(str(folder / "mlflow.db")), writing=False)


def listed_by_mlflow(folder, run_id):
    client = mlflow().MlflowClient(resolve_address(str(folder / "mlflow.db")).uri)
    location = client.get_run(run_id).info.artifact_uri
    return [Path(each.path).name for each in mlflow().artifacts.list_artifacts(location)]


def flip_a_bit(file):
    content = bytearray(file.read_bytes() or b"\0")
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


few = st.integers(0, 2)
points = st.builds(Point, st.sampled_from(["a", "b/c"]), st.floats() | few.map(float), few, few)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(batches=st.lists(st.lists(points, min_size=1, max_size=6), min_size=1, max_size=3))
def test_points_are_stored_exactly_as_mlflow_stores_them(lab, batches):
    store = open_store(resolve_address(None), writing=True)
    ours, mlflows = (store.create_run("lab", "name", {}, 0) for _ in range(2))
    for batch in [*batches, batches[0]]:
        store.log_points(ours, batch)
        store._client.log_batch(mlflows, [mlflow().entities.Metric(*point) for point in batch])
    for table in ("metrics", "latest_metrics"):
        sql = f"SELECT key, value, timestamp, step, is_nan FROM {table} WHERE run_uuid = ?"
        assert sorted(query(lab, sql, ours)) == sorted(query(lab, sql, mlflows)) != []


def test_points_are_left_to_an_mlflow_that_has_changed_its_table(lab):
    file, run_id, one = lab / "mlflow.db", record(), [Point("a", 0.5, 1, 1)]
    assert sqlite_file.add_points(file, run_id, one)
    query(lab, "ALTER TABLE latest_metrics ADD COLUMN unit")
    assert not sqlite_file.add_points(file, run_id, one)


@pytest.mark.slow
def test_a_new_store_has_the_tables_that_mlflow_makes_even_if_the_cache_is_damaged(
    tmp_path, monkeypatch
):
    def layout(file):
        with closing(sqlite3.connect(file)) as database:
            rows = database.execute("SELECT name, sql FROM sqlite_master").fetchall()
        # MLflow lists a table's constraints in any order.
        return {name: {line.strip(", ") for line in str(sql).split("\n")} for name, sql in rows}

    monkeypatch.setattr(sqlite_file, "__file__", str(tmp_path / "sqlite_file.py"))
    mlflow().MlflowClient(resolve_address(str(tmp_path / "mlflows.db")).uri)
    empty = sqlite_file.empty_store(mlflow().MlflowClient)
    assert sqlite_file.empty_store(make_tables=None) == empty
    flip_a_bit(*(tmp_path / "__pycache__").iterdir())
    record(str(tmp_path / "ours.db"))
    assert layout(tmp_path / "ours.db") == layout(tmp_path / "mlflows.db")


def test_threads_share_a_fresh_store(tmp_path):
    uri, together = str(tmp_path / "mlflow.db"), threading.Barrier(4)

    def open_and_record(_):
        together.wait()
        return open_store(resolve_address(uri), writing=True), record(uri)

    stores, run_ids = zip(*ThreadPoolExecutor(4).map(open_and_record, range(4)), strict=True)
    assert len(set(stores)) == 1
    assert {run.id for run in runs_in(tmp_path) if run.status == "FINISHED"} == set(run_ids)


def test_a_store_that_was_deleted_is_made_anew(lab):
    record()
    (lab / "mlflow.db").unlink()
    run_id = record()
    assert [(run.id, run.status) for run in runs_in(lab)] == [(run_id, "FINISHED")]


@pytest.mark.parametrize("name", [*FILES, "digests.txt"])
@pytest.mark.parametrize("harm", [flip_a_bit, Path.unlink])
def test_damage_to_any_artifact_is_noticed(lab, name, harm):
    run_id, store = record(), opened(lab)
    run, folder = store.run(run_id), runs_in(lab)[0].artifacts
    assert is_whole(store, run)
    harm(folder / name)
    assert not is_whole(store, run)
    if harm is flip_a_bit:
        with pytest.raises(InputError, match=f"{name} of run .* is damaged"):
            store.artifact(run, name)
    if name in FILES:
        assert has_changed(folder / "config.yaml") == (name == "config.yaml")


@pytest.mark.parametrize("name", ["curves.parquet", "agents/opponent-seed1.npz", "config.yaml"])
def test_a_run_without_digests_is_whole_if_it_can_be_read(tmp_path, name):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    store = opened(tmp_path)
    assert is_whole(store, store.latest_run())
    (runs_in(tmp_path)[0].artifacts / name).write_bytes(b"")
    assert not is_whole(store, store.latest_run())


def test_without_digests_a_changed_final_result_is_still_noticed(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    (stored,), store = runs_in(tmp_path), opened(tmp_path)
    curves = stored.curves
    curves.loc[curves.episode.idxmax(), "exact/first/win"] += 1e-6
    curves.to_parquet(stored.artifacts / "curves.parquet")
    with pytest.raises(InputError, match="is damaged"):
        load_curves(store, store.latest_run())


@pytest.mark.parametrize(
    ("name", "tags", "given"),
    [
        ("qlearn-vs-random", {}, False),
        ("agent.alpha=0.1 qlearn-vs-random", {}, False),
        ("qlearn-vs-random, tuned", {}, True),
        ("qlearn", {"tttlab.loop": "1"}, False),
        ("a=1 qlearn-vs-random", {NAME_TAG: "a=1 qlearn-vs-random"}, False),
        ("b=2 qlearn-vs-random", {NAME_TAG: "a=1 qlearn-vs-random"}, True),
    ],
)
def test_a_name_that_the_user_gave_is_told_from_one_that_was_made(name, tags, given):
    run = Run(
        "id", "0", name, "FINISHED", 0, "", {"agent": "qlearn", "opponent": "random"}, tags, {}
    )
    assert run.given_name == (name if given else "")


def test_a_deleted_run_is_called_deleted(lab, cli):
    run_id, store = record(), opened(lab)
    store._client.delete_experiment(store.run(run_id).experiment_id)
    for reference in (run_id[:8], "name"):
        assert "was deleted" in cli("check", reference, code=2).err


def test_a_run_is_pointed_only_to_where_its_files_are(lab, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    stayed, moved = record(), record()
    record(str(other / "mlflow.db"))
    shutil.copy(lab / "mlflow.db", other)
    shutil.move(lab / "mlartifacts" / moved, other / "mlartifacts")
    store = opened(other)
    for run_id, folder in ((stayed, lab), (moved, other)):
        assert store.run(run_id).artifact_uri.startswith(folder.as_uri())
        assert "config.yaml" in listed_by_mlflow(other, run_id)
        assert is_whole(store, store.run(run_id))


def test_an_experiment_made_in_the_ui_takes_runs_and_a_chosen_location_is_kept(lab):
    client = mlflow().MlflowClient(resolve_address(None).uri)
    client.create_experiment("from the UI", "mlflow-artifacts:/1")
    client.create_experiment("chosen", (lab / "archive").as_uri())
    store = opened(lab)
    for experiment, folder in (("from the UI", "mlartifacts"), ("chosen", "archive")):
        run_id = record(experiment=experiment)
        assert (lab / folder / run_id / "artifacts/config.yaml").is_file()
        assert "config.yaml" in listed_by_mlflow(lab, run_id)
        assert is_whole(store, store.run(run_id))


@pytest.mark.parametrize("name", ["run.json", "artifacts/config.yaml"])
def test_a_damaged_unsent_run_is_refused_and_the_others_are_stored(lab, cli, name):
    damaged, _ = sorted([set_aside(), set_aside()])
    text = (damaged / name).read_text()
    (damaged / name).write_text(text.replace("0.25", "0.35").replace("seed: 0", "seed: 1"))
    assert f"{Path(name)} is damaged" in cli("upload", code=2).err
    assert list((lab / "unsent").iterdir()) == [damaged]
    store = opened(lab)
    assert [run.points() for run in runs_in(lab)] == [[("win_rate", 10, 0.25)]]
    assert is_whole(store, store.latest_run())


def test_a_run_is_kept_with_no_terminal_and_no_room_in_the_working_directory(lab, cli, monkeypatch):
    def closed_terminal(_):
        raise OSError(errno.EIO, "Input/output error")

    (lab / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(lab / "temporary"))
    (lab / "unsent").touch()
    folder = set_aside(retry_seconds=0.5, on_wait=closed_terminal)
    with scratch_folder():
        assert folder.parent == lab / "temporary"
    cli("upload", folder)
    assert [run.status for run in runs_in(lab)] == ["FINISHED"]
    assert not any((lab / "temporary").iterdir())


@pytest.mark.parametrize("moves_births", [True, False], ids=["Linux", "others"])
def test_a_step_of_the_clock_does_not_make_a_live_run_look_dead(monkeypatch, moves_births):
    run = Run("id", "0", "name", "RUNNING", 0, "", {}, {PROCESS_TAG: this_process()}, {})
    booted, born = psutil.boot_time(), psutil.Process().create_time()
    monkeypatch.setattr(psutil, "boot_time", lambda: booted + 3600)
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: born + 3600 * moves_births)
    assert is_alive(run)
    earlier = json.loads(run.tags[PROCESS_TAG]) | {"born": born - 9, "born_after_boot": -9}
    assert not is_alive(replace(run, tags={PROCESS_TAG: json.dumps(earlier)}))
