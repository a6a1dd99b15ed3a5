import json
import os
import random
import signal
import time

import psutil
import pytest
from support import SMALL, finish, query, runs_in, start, wait_for

from tttlab.config import job
from tttlab.tracking.liveness import this_process

SWEEP = ("agent.alpha=0.1,0.3", "-m", "seed=0,5", "seeds=2", "episodes=300000", "checkpoints=5")


def results(folder):
    finished = [run for run in runs_in(folder) if run.status == "FINISHED"]
    return sorted((run.name, run.points(), run.curves.to_dict("list")) for run in finished)


def test_a_sweep_is_tagged_ranked_and_goes_on_past_a_failure(lab, cli):
    (lab / "mine.py").write_text(
        "class P:\n"
        " def __init__(self, symbol, n): self.n = n\n"
        " def field(self, board): return board.index(' ') // self.n\n"
    )
    shown = cli(
        "agent=python",
        "agent.source=mine.py:P",
        "--multirun",
        "agent.args.n=9,0,1",
        "episodes=5",
        "agent.samples=2",
        code=1,
    )
    runs = runs_in(lab)
    assert [run.status for run in runs] == ["FINISHED", "FAILED", "FINISHED"]
    assert len({run.tags["tttlab.sweep"] for run in runs}) == 1
    assert shown.out.index("agent.args.n=1") < shown.out.index("agent.args.n=9")
    assert "report --experiment=tttlab" in shown.out
    assert "Failed: agent.args.n=0 python-vs-random" in shown.err
    assert "ZeroDivisionError" in shown.err


def test_agents_with_different_settings_are_swept_by_a_study(lab, cli):
    (lab / "mixed.yaml").write_text(
        "defaults: [config, _self_]\nsweep:\n- agent.alpha=0.1,0.3\n- agent=score"
    )
    cli("--config-name", "mixed.yaml", *SMALL)
    assert [run.name for run in runs_in(lab)] == [
        "qlearn-vs-random agent.alpha=0.1",
        "qlearn-vs-random agent.alpha=0.3",
        "score-vs-random",
    ]


def test_resume_judges_by_settings_and_code(lab, cli, monkeypatch):
    cli("agent.gamma=1", *SMALL)
    assert (
        "finished before"
        in cli("agent.gamma=1.0", "tracking.retry_seconds=1", "resume=true", *SMALL).err
    )
    assert "1 finished, 1 finished before" in cli("-m", "seed=0,1", "resume=true", *SMALL).out
    monkeypatch.setattr(job, "learning_code_digest", lambda: "edited")
    cli("resume=true", *SMALL)
    assert [run.params["seed"] for run in runs_in(lab)] == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("owner", "silent_seconds", "alive"),
    [
        ({}, 9999, True),
        ({"born": 1.0, "born_after_boot": -9.0}, 0, False),
        ({"machine": "far"}, 5, True),
        ({"machine": "far"}, 9999, False),
    ],
)
def test_resume_leaves_a_live_run_alone_and_redoes_a_dead_one(
    lab, cli, owner, silent_seconds, alive
):
    cli(*SMALL)
    query(
        lab,
        "UPDATE runs SET status = 'RUNNING', start_time = ?",
        int(1000 * (time.time() - silent_seconds)),
    )
    query(
        lab,
        "UPDATE tags SET value = ? WHERE key = 'tttlab.process'",
        json.dumps(json.loads(this_process()) | owner),
    )
    cli("resume=true", *SMALL)
    assert [run.status for run in runs_in(lab)] == (
        ["RUNNING"] if alive else ["KILLED", "FINISHED"]
    )


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    finish(*SWEEP, cwd=folder)
    assert len(results(folder)) == 4
    return results(folder)


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_gives_the_results_of_a_serial_sweep(tmp_path, undisturbed, launcher):
    if launcher != "joblib":
        pytest.importorskip("submitit")
    assert "4 finished" in finish(*SWEEP, f"hydra/launcher={launcher}", cwd=tmp_path).stdout
    assert results(tmp_path) == undisturbed
    assert (tmp_path / "multirun").exists() == (launcher != "joblib")  # submitit's logs


@pytest.mark.slow
def test_joblib_workers_share_the_cores_out():
    from joblib import Parallel, cpu_count, delayed

    from tttlab.loop.compiler import thread_count

    assert set(Parallel(n_jobs=-1)(delayed(thread_count)() for _ in range(cpu_count()))) == {1}


@pytest.mark.slow
def test_sigkill_at_any_moment_then_resume_ends_with_one_finished_run_for_each_job(
    tmp_path, undisturbed
):
    rng = random.Random(0)

    def kill_after(moment, seconds):
        process = start(*SWEEP, "resume=true", cwd=tmp_path)
        wait_for(lambda: moment() or process.poll() is not None)
        time.sleep(rng.uniform(0, seconds))
        process.kill()
        process.communicate()

    kill_after(lambda: any(tmp_path.glob("mlflow.db*")), 0.3)  # while it creates the store
    for _ in range(6):
        known = len(runs_in(tmp_path)) if (tmp_path / "mlflow.db").exists() else 0
        kill_after(
            lambda known=known: (
                (tmp_path / "mlflow.db").exists() and len(runs_in(tmp_path)) > known
            ),
            1.2,
        )
    finish(*SWEEP, "resume=true", cwd=tmp_path)
    assert results(tmp_path) == undisturbed
    assert {run.status for run in runs_in(tmp_path)} == {"FINISHED", "KILLED"}


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("trouble", ["interrupt", "killed worker"])
def test_a_parallel_sweep_that_is_cut_short_leaves_no_run_running(lab, trouble):
    process = start(
        "-m",
        "seed=range(6)",
        "episodes=1e10",
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=2",
        cwd=lab,
        start_new_session=True,
    )
    try:
        wait_for(lambda: sum(bool(run.points()) for run in runs_in(lab)) == 2)
        if trouble == "interrupt":
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        else:
            psutil.Process(json.loads(runs_in(lab)[0].tags["tttlab.process"])["id"]).kill()
        _, said = process.communicate(timeout=120)
    finally:
        process.kill()
    code, status = (130, "KILLED") if trouble == "interrupt" else (1, "FAILED")
    assert (process.returncode, [run.status for run in runs_in(lab)]) == (code, [status] * 2)
    assert "resume=true" in said
    assert "Traceback" not in said
