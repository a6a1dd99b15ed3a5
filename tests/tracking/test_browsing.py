import json
import shutil

from support import ROOT, SMALL, query, runs_in

from tttlab.tracking.address import resolve_address
from tttlab.tracking.browsing import best_first
from tttlab.tracking.recorder import end_dead_runs
from tttlab.tracking.store import Store


def test_runs_of_the_first_release_are_ordered_by_what_they_have(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    store = Store(resolve_address(str(tmp_path / "mlflow.db")), writing=False)
    view = best_first(store, store.latest_run().experiment_id)
    assert view["orderByKey"] == "metrics.`exact/second/win`"


def test_a_dead_run_is_marked_and_cannot_lead(lab, cli):
    cli("-m", "agent=minimax,random", *SMALL)
    dead, alive = runs_in(lab)
    gone = json.dumps(json.loads(dead.tags["tttlab.process"]) | {"born": 1, "born_after_boot": -9})
    query(lab, "UPDATE runs SET status = 'RUNNING'")
    query(
        lab,
        "UPDATE tags SET value = ? WHERE key = 'tttlab.process' AND run_uuid = ?",
        gone,
        dead.id,
    )
    store = Store(resolve_address(None), writing=False)
    end_dead_runs(store, store.latest_run().experiment_id)
    assert [run.status for run in runs_in(lab)] == ["KILLED", "RUNNING"]
    assert ["exact/win" in run.metrics for run in (dead, alive)] == [False, True]
    assert "exact/win" in {key for key, _, _ in dead.points()}
