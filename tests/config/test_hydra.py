"""What people who know Hydra type."""

import json
import shlex
import sys
from importlib.util import find_spec

import pytest
import yaml
from support import SMALL, needs, query, runs_in

NOTHING_BUT_THE_STORE = {"mlflow.db", "mlflow.db.lock", "mlartifacts"}
CALLBACK = """
import json
from hydra.experimental.callback import Callback

def note(*words):
    with open("events.txt", "a") as file:
        print(json.dumps(words), file=file)

class Diary(Callback):
    def on_run_start(self, config, **_): note("run")
    def on_run_end(self, config, **_): note("ran")
    def on_multirun_start(self, config, **_): note("sweep")
    def on_multirun_end(self, config, **_): note("swept")
    def on_job_end(self, config, job_return, **_): note(config.seed, job_return.return_value)
"""


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def alphas(lab):
    return [run.params["agent.alpha"] for run in runs_in(lab)]


@pytest.mark.parametrize(
    "line",
    [
        "-cd . experiment=mine",
        "hydra.mode=MULTIRUN agent.alpha=0.1,0.3",
        "-m +hydra.sweeper.params.agent.alpha=0.1,0.3",
        "-m \"hydra.sweeper.params={agent.alpha:'0.1,0.3'}\"",
    ],
)
def test_the_sweepers_params_and_the_mode(lab, cli, line):
    (lab / "experiment").mkdir()
    (lab / "experiment/mine.yaml").write_text(
        "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      agent.alpha: 0.1,0.3\n"
    )
    cli(*shlex.split(line), *SMALL)
    assert alphas(lab) == ["0.1", "0.3"]
    assert names_in(lab) <= NOTHING_BUT_THE_STORE | {"experiment"}


def test_the_command_line_wins_over_params_which_need_a_sweep(lab, cli):
    (lab / "mine.yaml").write_text("hydra: {sweeper: {params: {agent.alpha: '0.1,0.3'}}}")
    cli("-cn", "mine.yaml", "-m", "agent.alpha=0.5", *SMALL)
    assert "params has no effect" in cli("-cn", "mine.yaml", *SMALL).err
    (lab / "sweeps.yaml").write_text("hydra: {mode: MULTIRUN}")
    cli("-cn", "sweeps.yaml", "hydra.mode=RUN", *SMALL)
    assert alphas(lab) == ["0.5", "visits", "visits"]
    assert "tttlab.sweep" not in runs_in(lab)[2].tags


def test_callbacks_hear_of_every_job_and_its_objective(lab, cli):
    (lab / "diary.py").write_text(CALLBACK)
    words = ("+hydra.callbacks.diary._target_=diary.Diary", *SMALL)
    cli(*words, "objective=win_rate")
    cli(*words, "-m", "seed=1,2")
    cli(*words, "-m", "seed=1,2", "resume=true")
    sys.modules.pop("diary")
    one, two, three = (run.metrics for run in runs_in(lab))
    assert list(map(json.loads, (lab / "events.txt").read_text().splitlines())) == [
        *(["run"], [0, one["win_rate"]], ["ran"]),
        *(["sweep"], [1, two["exact/win"]], [2, three["exact/win"]], ["swept"]) * 2,
    ]
    assert not {"outputs", "multirun"} & names_in(lab)


def test_folders_that_are_set_get_hydras_files(lab, cli):
    cli("hydra.run.dir=one", "seed=4", *SMALL)
    assert yaml.safe_load((lab / "one/.hydra/config.yaml").read_text())["seed"] == 4
    cli("-m", "seed=1,2", "hydra.sweep.dir=many/${now:%f}", "tracking.tags.at=${now:%f}", *SMALL)
    (folder,) = (lab / "many").iterdir()
    assert names_in(folder) == {"0", "1", "multirun.yaml"}
    assert [run.tags["at"] for run in runs_in(lab)[1:]] == [folder.name] * 2
    cli("-m", "seed=1,2", "hydra.sweep.dir=again", "resume=true", *SMALL)
    assert names_in(lab / "again") == {"0", "1", "multirun.yaml"}


@pytest.mark.slow
def test_a_folder_can_be_named_after_the_overrides(lab, cli):
    subdir = "hydra.sweep.subdir=${hydra.job.override_dirname}"
    excluded = "hydra.job.config.override_dirname.exclude_keys=[episodes,checkpoints]"
    cli("-m", "seed=1,2", "agent=td", "hydra.sweep.dir=all", subdir, excluded, *SMALL)
    assert names_in(lab / "all") == {"agent=td,seed=1", "agent=td,seed=2", "multirun.yaml"}


def test_names_tags_and_vars_are_no_settings(lab, cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the shell")
    words = ("-m", "vars.step=0.1,0.3", "agent.alpha=${vars.step}", *SMALL)
    cli(*words, "tracking.run_name=job ${hydra:job.num}", "tracking.tags.note=a, b")
    assert [(run.name, run.tags["note"]) for run in runs_in(lab)] == [
        ("job 0", "a, b"),
        ("job 1", "a, b"),
    ]
    assert alphas(lab) == ["0.1", "0.3"]
    assert ("from the shell",) in query(lab, "SELECT name FROM experiments")
    again = cli(*words, "vars.other=1", "objective=win_rate", "timeout=9", "resume=true")
    assert "2 finished before" in again.out


def test_a_job_has_its_own_folder_and_variables(lab, cli):
    (lab / "mine.py").write_text(
        "import os\nopen(os.environ['NOTE'], 'w').close()\n"
        "class P:\n def __init__(self, symbol): pass\n def field(self, board): return 0\n"
    )
    words = ("agent=python", "agent.source=mine.py:P", "agent.samples=2", "episodes=1")
    variables = ("+hydra.job.env_set.NOTE=seen", "+hydra.job.env_set.MLFLOW_EXPERIMENT_NAME=set")
    cli(*words, *variables, "hydra.run.dir=there", "hydra.job.chdir=true")
    assert names_in(lab / "there") == {".hydra", "seen"}
    assert runs_in(lab)[0].params["tracking.experiment"] == "set"


def test_what_only_prints(cli, tmp_path, monkeypatch):
    assert "agent/td" in cli("agent=td", "--info", "defaults").out
    assert "Config search path" in cli("--info").out
    words = ("hydra.run.dir=x${seed}", "seed=7", "--cfg", "hydra")
    assert yaml.safe_load(cli(*words).out)["hydra"]["run"]["dir"] == "x${seed}"
    assert yaml.safe_load(cli(*words, "--resolve").out)["hydra"]["run"]["dir"] == "x7"
    assert yaml.safe_load(cli("--cfg", "job", "--package", "agent").out)["gamma"] == 1
    assert cli("-sc", "install=bash").out.endswith(" tttlab\n")
    for line, offered in (
        ("agent=sa", "agent=sarsa"),
        ("agent=td agent.g", "agent.gamma="),
        ("check x", ""),
    ):
        monkeypatch.setenv("COMP_LINE", f"tttlab {line}")
        assert cli("-sc", "query=bash").out.strip() == offered
    assert not names_in(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "metric", "best"),
    [
        ([], "exact/win", max),
        (["objective=exact/exploitability"], "exact/exploitability", min),
        (["hydra.sweeper.direction=minimize"], "exact/win", min),
    ],
)
def test_a_search_names_its_best_trial_and_how_to_confirm_it(lab, cli, words, metric, best):
    needs(find_spec("optuna"), "the optuna extra")
    search = ["-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=5", "hydra.sweep.dir=out"]
    search += ["episodes=5000", "checkpoints=[]", "seeds=2", *words]
    assert "agent.alpha must be" in cli(*search, "agent.alpha=interval(0.5,2)", code=2).err
    shown = cli(*search, "agent.alpha=interval(0.01,1)").out
    trials = runs_in(lab)
    assert len(trials) == 5
    assert len({run.tags["tttlab.sweep"] for run in trials}) == 1
    winner = best(trials, key=lambda run: run.metrics[metric])
    assert f"Best trial: {winner.tags['tttlab.name']} ({winner.id[:8]})" in shown
    optunas = yaml.safe_load((lab / "out/optimization_results.yaml").read_text())
    assert optunas["best_value"] == winner.metrics[metric]

    cli(*shlex.split(shown.partition("new seeds: python -m tttlab ")[2].splitlines()[0]))
    confirmed = runs_in(lab)[-1]
    assert confirmed.params["agent.alpha"] == winner.params["agent.alpha"]
    assert confirmed.curves["seed"].min() == 2
