import json
import os
import random
import shlex
import signal
import time

import psutil
import pytest
from support import SMALL, finish, planned, query, runs_in, start, wait_for

import tttlab
from tttlab.config import job
from tttlab.tracking.address import resolve_address
from tttlab.tracking.liveness import this_process
from tttlab.tracking.reading import find_run
from tttlab.tracking.store import open_store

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
    assert [(run.name, run.tags["tttlab.name"]) for run in runs_in(lab)] == [
        ("qlearn alpha=0.1 vs random", "qlearn-vs-random agent.alpha=0.1"),
        ("qlearn alpha=0.3 vs random", "qlearn-vs-random agent.alpha=0.3"),
        ("score-vs-random", "score-vs-random"),
    ]


@pytest.mark.parametrize(
    ("words", "last"),
    [
        ("agent.alpha=0.1,0.25 agent.gamma=0.9,0.99", "alp=0.25 gam=0.99 qlearn vs random"),
        (
            "agent.alpha=0.1,0.25 agent.gamma=0.9,0.99 agent.epsilon=0.1,0.05",
            "a=0.25 e=0.05 g=0.99 qlearn vs random",
        ),
        ("agent=qlearn,sarsa agent.alpha=0.1,1", "sarsa alpha=1 vs random"),
        (
            "opponent=qlearn agent.alpha=0.1,1 opponent.alpha=0.1,1",
            "alp=1 o.alp=1 qlearn vs qlearn",
        ),
        ("game=misere,tictactoe agent.alpha=0.1,1", "alpha=1 tictactoe qlearn vs random"),
    ],
)
def test_what_differs_fits_into_the_start_of_a_name_in_mlflow(words, last):
    names = [job.tags["tttlab.short_name"] for job in planned(*words.split())[0]]
    assert names[-1] == last
    assert len({name[:20] for name in names}) == len(names)


def test_a_run_is_listed_and_found_by_its_names_and_a_given_one_stands(lab, cli):
    cli("-m", "agent.alpha=0.1,0.3", *SMALL)
    _, run = runs_in(lab)
    listed = cli("runs").out.splitlines()[2]
    assert listed.startswith(run.id[:8])
    for part in ("agent.alpha=0.3 qlearn-vs", "FINISHED", f"{run.metrics['exact/first/win']:.2%}"):
        assert part in listed
    assert "does not exist" in cli("runs", "--experiment", "other", code=2).err

    query(lab, "UPDATE runs SET name = 'bold' WHERE run_uuid = ?", run.id)  # as the UI does
    store = open_store(resolve_address(None), writing=False)
    for name in ("bold", "agent.alpha=0.3 qlearn-vs-random", "alpha=0.3 qlearn vs random"):
        assert find_run(store, name).id == run.id
    assert [each.given_name for each in store.runs([store.run(run.id).experiment_id])] == [
        "bold",
        "",
    ]


@pytest.mark.slow
def test_an_area_is_the_mean_over_the_episodes_and_ranks_a_sweep(lab, cli):
    sweep = ("-m", "agent=random,qlearn,minimax", "episodes=400", "checkpoints=[50,150]", "seeds=2")
    shown = cli(*sweep, "objective=area/exact/win").out
    for run in runs_in(lab):
        start, early, end = run.curves.groupby("episode")["exact/win"].mean()
        area = (100 * (start + early) / 2 + 250 * (early + end) / 2) / 350
        assert run.metrics["area/exact/win"] == pytest.approx(area)
        assert f"{area:.2%}" in shown
    assert shown.index("minimax-vs") < min(shown.index("qlearn-vs"), shown.index("random-vs"))
    other = cli(*sweep, "objective=area/exact/first/loss", "resume=true").out  # from stored curves
    assert f"{121 / 420:.2%}" in other
    assert "two checkpoints" in cli("objective=area/win_rate", "episodes=1", code=2).err


@pytest.mark.slow
def test_a_search_with_no_seed_is_resumed_and_its_winner_is_confirmed_apart(lab, cli):
    pytest.importorskip("optuna")
    search = ("-m", "hydra/sweeper=optuna", "agent.alpha=interval(0.01,1)", *SMALL, "resume=true")
    search += ("objective=area/exact/win", "tracking.experiment=tune", "tracking.tags.by=me")
    assert "starts anew" in cli(*search, "hydra.sweeper.n_trials=2").err
    cli(*search, "hydra.sweeper.n_trials=1", "seed=7")  # another search comes between
    shown = cli(*search, "hydra.sweeper.n_trials=3").out
    assert "1 finished, 2 finished before" in shown

    command = shown.partition("new seeds: ")[2].splitlines()[0]
    assert "'\"'" not in command
    cli(*(word for word in shlex.split(command) if "=" in word))
    assert tttlab.load_curves("tune-confirmation")["seed"].unique().tolist() == [*range(1, 31)]
    assert set(tttlab.load_curves("tune")["seed"]) == {0, 7}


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


@pytest.mark.slow
def test_joblibs_workers_store_their_runs_and_end_when_the_sweep_is_killed(lab):
    words = ("-m", "seed=range(2)", "episodes=1e10", "hydra/launcher=joblib")
    process = start(*words, "hydra.launcher.n_jobs=3", cwd=lab)  # one of them gets no job
    family = [psutil.Process(process.pid)]
    try:
        wait_for(lambda: sum(bool(run.points()) for run in runs_in(lab)) == 2)
        family += family[0].children(recursive=True)
        process.kill()
        process.communicate(timeout=120)  # all of them hold its pipes
    finally:
        for member in filter(psutil.Process.is_running, family):
            member.kill()
    assert [(run.status, len(run.curves) > 0) for run in runs_in(lab)] == [("KILLED", True)] * 2


@pytest.mark.slow
def test_a_search_trains_no_setting_twice(lab, cli):
    pytest.importorskip("optuna")
    trials = ("hydra.sweeper.n_trials=7", "hydra.sweeper.n_jobs=3")
    shown = cli("-m", "hydra/sweeper=optuna", "agent.alpha=choice(0.1,0.5)", *trials, *SMALL).out
    alphas = [run.params["agent.alpha"] for run in runs_in(lab)]
    assert len(alphas) == len(set(alphas))
    assert f"7 trials tried {len(alphas)} distinct setting" in shown


def test_a_single_runs_short_name_shows_the_agents_setting():
    (job,) = planned("episodes=2e7", "agent.alpha=0.1")[0]
    assert job.tags["tttlab.short_name"].startswith("qlearn a=0.1 e=2e7")


def test_a_deleted_experiment_is_refused_before_training(lab, cli):
    query(lab, "UPDATE experiments SET lifecycle_stage = 'deleted'")
    shown = cli(*SMALL, "tracking.experiment=Default", code=2)
    assert (shown.out, "was deleted" in shown.err) == ("", True)


def test_running_out_of_memory_is_no_bad_input(lab, cli, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("tttlab.agents.estimates.new_table", exhausted)
    assert "too little memory" in cli("agent.alpha=0.4321", code=1).err
