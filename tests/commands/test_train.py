import json
import os
import shlex
import shutil
import signal
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, SMALL, finish, runs_in, start, untimed, wait_for

import tttlab


def test_a_run_stores_its_params_metrics_and_artifacts(lab, cli):
    shown = cli(
        "agent.alpha=0.3", "opponent=qlearn", "episodes=500", "checkpoints=5", "seed=4", "seeds=3"
    )
    (run,) = runs_in(lab)
    assert (run.tags["tttlab.name"], run.status) == (
        "qlearn-vs-qlearn agent.alpha=0.3 episodes=500 checkpoints=5 seed=4 seeds=3",
        "FINISHED",
    )
    assert {
        "agent": "qlearn",
        "agent.alpha": "0.3",
        "rewards.invalid": "-10.0",
    }.items() <= run.params.items()
    assert (run.tags["tttlab.format"], run.tags["tttlab.version"]) == ("1", tttlab.__version__)
    has_commit = (ROOT / ".git").exists() and shutil.which("git") is not None
    assert ("mlflow.source.git.commit" in run.tags) == has_commit

    expected = tttlab.train(
        tttlab.qlearn(alpha=0.3), tttlab.qlearn(), episodes=500, checkpoints=5, seed=4, seeds=3
    )
    expected = untimed(expected)
    pd.testing.assert_frame_equal(run.curves, expected, check_exact=True)
    means = expected.drop(columns="seed").groupby("episode").mean()
    assert len(run.points()) == means.size
    for key, step, value in run.points():
        assert value == pytest.approx(means.loc[step, key])

    files = {path.relative_to(run.artifacts).as_posix() for path in run.artifacts.rglob("*.*")}
    agents = {
        f"agents/{side}-seed{seed}.npz" for side in ("agent", "opponent") for seed in (4, 5, 6)
    }
    assert (
        files
        == {"config.yaml", "digests.txt", "curves.parquet", "learning_curve.png", "explorer.html"}
        | agents
    )
    for text in (
        "99.48%",
        "93.86% (91.64% if it never loses)",
        "Can be beaten",
        str(run.artifacts),
        "tttlab ui",
    ):
        assert text in shown.out
    assert shown.err == ""
    assert {path.name for path in lab.iterdir()} <= {"mlflow.db", "mlflow.db.lock", "mlartifacts"}


def test_a_stored_config_reruns_its_run(lab, cli):
    cli("agent=score", "rewards=course", "seed=3", "tracking.experiment=1e3", *SMALL)
    artifacts = runs_in(lab)[0].artifacts
    cli("--config-name", artifacts / "config.yaml")
    cli("--config-path", artifacts, "--config-name", "config")
    first, *again = runs_in(lab)
    for run in again:
        assert (run.params, run.points()) == (first.params, first.points())


def test_an_agent_goes_on_from_a_saved_one_or_plays_it_frozen(lab, cli):
    cli("opponent=qlearn", "seeds=2", "episodes=20000", "checkpoints=[]")
    (source,) = runs_in(lab)
    cli("agent.load=latest", "agent.load_seed=1", "opponent=minimax", "episodes=1")
    cli(
        "opponent=qlearn",
        f"opponent.load={source.name}",
        "opponent.load_side=opponent",
        "opponent.frozen=true",
        *SMALL,
    )
    _, continued, against_frozen = runs_in(lab)

    def agent(run, name):
        return np.load(run.artifacts / f"agents/{name}.npz")

    before, after = agent(source, "agent-seed1"), agent(continued, "agent-seed0")
    new_visits = after["visits"] - before["visits"]
    assert 1 <= new_visits.sum() == np.abs(new_visits).sum() <= 5
    assert (after["values"] == before["values"])[new_visits == 0].all()
    assert continued.params["agent.load"] == source.id
    assert (
        agent(against_frozen, "opponent-seed0")["policy"]
        == agent(source, "opponent-seed0")["policy"]
    ).all()
    assert "opponent_exact/first/win" not in against_frozen.metrics

    assert "Set agent=qlearn" in cli("agent=score", "agent.load=latest", code=2).err
    assert "symmetry=false" in cli("agent.load=latest", "agent.symmetry=true", code=2).err
    assert "holds seed 0, not seed 5" in cli("agent.load=latest", "agent.load_seed=5", code=2).err
    assert len(runs_in(lab)) == 3


def test_an_agent_that_was_not_kept_can_be_had_again_as_the_message_says(lab, cli):
    cli("seeds=30", *SMALL)
    (run,) = runs_in(lab)
    assert len(list(run.artifacts.glob("agents/agent-*"))) == 20
    advice = cli("check", "latest", "--seed", 25, code=2).err
    cli(*shlex.split(advice.partition("python -m tttlab ")[2], posix=os.name != "nt"))
    graded = json.loads(cli("check", "latest", "--json").out)
    assert graded["second"]["win"] == run.curves.query("seed == 25")["exact/second/win"].iloc[-1]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_metrics_appear_while_it_runs_and_an_interrupt_keeps_everything(lab, cli, number):
    process = start("episodes=1e10", "seeds=3", cwd=lab)
    try:
        wait_for(lambda: [run for run in runs_in(lab) if run.status == "RUNNING" and run.points()])
        process.send_signal(getattr(signal, number))
        _, said = process.communicate(timeout=60)
    finally:
        process.kill()
    (run,) = runs_in(lab)
    assert (process.returncode, run.status) == (130, "KILLED")
    assert "Traceback" not in said
    assert set(run.curves["seed"]) == {0, 1, 2}
    assert "(KILLED)" in cli("check", "latest").out


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("module", ["numpy", "hydra", "numba"])
def test_an_interrupt_while_it_starts_gives_no_traceback(tmp_path, module):
    code = f"""if True:
        import runpy, signal, sys
        sys.addaudithook(
            lambda event, args: event == "import" and args[0] == "{module}"
            and signal.raise_signal(signal.SIGINT)
        )
        runpy.run_module("tttlab", run_name="__main__")
    """
    assert (
        "Interrupted" in finish("-c", code, program=[sys.executable], cwd=tmp_path, code=130).stderr
    )
    assert not list(tmp_path.iterdir())


def test_any_target_plays_as_a_fixed_policy(lab, cli):
    cli("agent=score", *SMALL)
    cli("export", "latest", "--out", "mine.csv")
    cli("agent=fixed", "agent.source=latest", "opponent=fixed", "opponent.source=minimax", *SMALL)
    cli("agent=fixed", "agent.source=mine.csv", *SMALL)
    trained, from_run, from_file = runs_in(lab)
    assert from_run.params["agent.source"] == trained.id
    assert from_run.metrics["win_rate"] == 0
    assert trained.metrics["exact/win"] == from_run.metrics["exact/win"]
    assert trained.metrics["exact/win"] == from_file.metrics["exact/win"]
    (lab / "mine.csv").unlink()
    cli("--config-name", from_file.artifacts / "config.yaml")
    assert runs_in(lab)[-1].points() == from_file.points()


@pytest.mark.parametrize("line", ["--help", "episods=1", "check minimax"])
def test_quick_answers_load_nothing_heavy(tmp_path, line):
    code = f"import sys, tttlab.commands.main as m; m.run({line.split()}); print(*sys.modules)"
    out = finish("-c", code, program=[sys.executable], cwd=tmp_path).stdout
    assert not {"mlflow", "numba", "matplotlib", "pandas"} & set(out.splitlines()[-1].split())


def test_help_lists_every_command(cli):
    shown = cli("--help").out
    for command in ("ui", "report", "check", "export", "play", "upload"):
        assert f"\n  {command} " in shown


def test_help_opens_with_examples_and_ends_with_hydras_flags(cli):
    shown = cli("--help").out
    assert shown.startswith("examples:")
    assert shown.index("other commands") < shown.index("Hydra's flags") < shown.index("--multirun")


@pytest.mark.slow
def test_a_reader_that_has_left_costs_no_run(lab):
    with start(*SMALL, cwd=lab) as process:
        process.stdout.close()  # as `head` does
        assert "Traceback" not in process.stderr.read()
    assert [run.status for run in runs_in(lab)] == ["FINISHED"]
