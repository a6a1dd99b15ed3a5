import json
import os
import random
import re
import runpy
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import yaml
from omegaconf import OmegaConf
from support import ROOT, SMALL, finish, query, runs_in

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.recording import track as tracking
from tttlab.tracking.address import resolve_address
from tttlab.tracking.failures import StoreError
from tttlab.tracking.reading import find_run
from tttlab.tracking.store import Store

PERFECT = tttlab.minimax(ties="lowest").chances.argmax(axis=1)


def tracked(name="mine", params=None, seed=0, policy=PERFECT, **options):
    with tttlab.track(name, params, seed, **options) as run:
        run.checkpoint(0, RANDOM_POLICY)
        run.checkpoint(100, policy)
    return run


def test_a_loop_becomes_an_ordinary_run(lab):
    with tttlab.track(
        "mine", {"net": {"width": 64}, "lr": np.float32(0.1)}, 3, store_code=True
    ) as run:
        grades = run.checkpoint(0, np.asfortranarray(RANDOM_POLICY))
        run.checkpoint(np.int64(2000), PERFECT, ["loss"] * 1000 + ["win"] * 750 + ["draw"] * 250)
    assert grades["exact/first/win"] == pytest.approx(737 / 1260)
    assert grades["exact/exploitability"] == pytest.approx(116101 / 120960)

    (stored,) = runs_in(lab)
    assert (stored.id, stored.name, stored.status) == (run.id, "mine seed=3", "FINISHED")
    own = {"agent": "mine", "seed": "3", "seeds": "1"}
    assert stored.params == own | {"net.width": "64", "lr": "0.1"}
    assert stored.metrics["exact/win"] == pytest.approx((191 / 192 + 254 / 315) / 2)
    assert [stored.metrics[f"{each}_rate"] for each in ("win", "draw", "loss")] == [0.75, 0.25, 0]
    curves = stored.curves.set_index(["seed", "episode"]).stack().dropna()
    assert sorted((key, step, value) for (_, step, key), value in curves.items()) == stored.points()
    assert (stored.artifacts / "source/loop/test_track.py").read_text() == Path(
        __file__
    ).read_text()
    assert {"learning_curve.png", "explorer.html"} < {e.name for e in stored.artifacts.iterdir()}
    assert (tttlab.load_policy(run.id).argmax(axis=1) == PERFECT).all()


def test_every_command_takes_it(lab, cli):
    for seed in range(3):
        tracked(params={"lr": 0.1}, seed=seed)
        last = tracked(params={"lr": 1e-3}, seed=seed, policy=RANDOM_POLICY)
    best = runs_in(lab)[0].id
    checked = json.loads(cli("check", best, "--json").out)
    assert checked["second"]["win"] == pytest.approx(254 / 315)
    assert "X" in cli("play", last.id, stdin="q\n").out
    cli("export", best, "--out", "table.csv")
    assert (tttlab.load_policy("table.csv").argmax(axis=1) == PERFECT).all()

    curves = tttlab.load_curves()
    final = curves[curves["episode"] == 100].groupby("lr")["exact/exploitability"]
    assert final.size().to_dict() == {0.001: 3, 0.1: 3}
    assert final.mean().to_dict() == pytest.approx({0.001: 116101 / 120960, 0.1: 0})


@pytest.mark.slow
def test_a_report_ranks_it_beside_built_in_agents_and_it_can_be_their_opponent(lab, cli):
    for seed in range(2):
        run = tracked(seed=seed)
    cli(*SMALL, "seeds=2")
    report = cli("report").out
    assert re.search(r"^\W*1\b.*mine.*\n(.*\n)*\W*2\b.*qlearn", report, re.MULTILINE)
    cli(*SMALL, "agent=random", "opponent=fixed", f"opponent.source={run.id}")
    against = runs_in(lab)[-1].metrics
    assert against["win_rate"] == 0 < against["loss_rate"]


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (ZeroDivisionError("oops"), "FAILED"),
        (KeyboardInterrupt(), "KILLED"),
        (SystemExit(0), "FINISHED"),
        (SystemExit(143), "KILLED"),
    ],
    ids=["exception", "ctrl-c", "exit", "terminated"],
)
def test_a_loop_that_breaks_off_keeps_its_curves(lab, error, status):
    policy = RANDOM_POLICY.copy()

    def loop():
        with tttlab.track("mine") as run:
            run.checkpoint(10, policy)
            policy[:] = np.nan  # it goes on to learn in place, and diverges
            raise error

    with pytest.raises(type(error)) as caught:
        loop()
    (stored,) = runs_in(lab)
    assert (caught.value, stored.status, list(stored.curves["episode"])) == (error, status, [10])
    assert stored.tags.get("tttlab.error") == {"FAILED": "ZeroDivisionError: oops"}.get(status)
    assert (tttlab.load_policy(stored.id) == RANDOM_POLICY).all()


def test_the_users_own_numbers_reach_mlflow_and_the_curves(lab):
    with tttlab.track("mine", {"loss": "huber"}) as run:
        run.checkpoint(1, PERFECT)
        run.checkpoint(2, PERFECT, metrics={"loss": np.float32(2.5), "net/norm": 7})
    assert {("loss", 2, 2.5), ("net/norm", 2, 7)} < set(runs_in(lab)[0].points())
    curves = tttlab.load_curves()
    assert curves["loss"].fillna(-1).tolist() == [-1, 2.5]
    assert set(curves["params.loss"]) == {"huber"}


def interrupted(counts, seed=0, **options):
    with suppress(KeyboardInterrupt), tttlab.track("mine", {"lr": 1}, seed, **options) as run:
        for episodes in counts:
            run.checkpoint(episodes, RANDOM_POLICY, metrics={"first": counts[0]})
        raise KeyboardInterrupt
    return run.id


def test_a_loop_goes_on_with_its_run_from_wherever_its_model_was_saved(lab, capsys):
    first = interrupted([10, 20, 30, 40], resume=True)
    interrupted([10], seed=1)
    shutil.rmtree(lab / "mlartifacts" / first)  # as after SIGKILL
    assert interrupted([25], resume=True) == first
    assert "had reached 40" in capsys.readouterr().err
    with tttlab.track("mine", {"lr": 1.0}, resume=True) as run:
        assert runs_in(lab)[0].status == "RUNNING"
        with pytest.raises(tttlab.InputError, match="still running"):
            interrupted([60], resume=True)
        run.checkpoint(50, PERFECT, metrics={"first": 50})
    with pytest.warns(UserWarning, match="Left out"):
        curves = tttlab.load_curves()
    assert curves[["episode", "first"]].to_numpy().tolist() == [
        [10, 10],
        [20, 10],
        [25, 25],
        [50, 50],
    ]
    assert curves["exact/first/win"].tolist() == pytest.approx([737 / 1260] * 3 + [191 / 192])
    assert (tttlab.load_policy(first).argmax(axis=1) == PERFECT).all()
    assert interrupted([10], resume=True) != first  # a finished run stays as it is


def test_a_void_checkpoint_is_no_result(lab, cli):
    with suppress(KeyboardInterrupt), tttlab.track("mine") as run:
        run.checkpoint(200, RANDOM_POLICY, metrics={"early": 1})
        run.checkpoint(300, PERFECT)
        raise KeyboardInterrupt
    with tttlab.track("mine", resume=True) as run:
        run.checkpoint(250, RANDOM_POLICY)
    (stored,) = runs_in(lab)
    assert {step for _, step, _ in stored.points()} == {200, 250}
    assert stored.metrics["early"] == 1
    assert re.search(r"FINISHED +0 +58.49% +28.81%", cli("runs").out)


def test_a_resumed_loop_with_nothing_left_to_do_finishes_whole(lab):
    first = interrupted([10, 20])
    with tttlab.track("mine", {"lr": 1}, resume=True):
        pass
    (stored,) = runs_in(lab)
    assert (stored.status, stored.curves["episode"].tolist()) == ("FINISHED", [10, 20])
    assert "agent-seed0.npz" in (stored.artifacts / "digests.txt").read_text()
    assert (tttlab.load_policy(first) == RANDOM_POLICY).all()


def test_of_two_loops_that_resume_at_once_only_one_goes_on(lab):
    first, both = interrupted([10]), threading.Barrier(2, timeout=60)

    def resume(_):
        both.wait()
        try:
            with tttlab.track("mine", {"lr": 1}, resume=True) as run:
                both.wait()
                run.checkpoint(20, PERFECT)
        except tttlab.InputError:
            both.wait()
            return "refused"
        return run.id

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(resume, range(2))) == {first, "refused"}


@pytest.mark.slow
def test_a_checkpoint_that_has_returned_survives_a_kill(lab):
    script = """
        import os, tttlab
        with tttlab.track("mine") as run:
            for episodes in range(1, 31):
                run.checkpoint(episodes, "random")
            os._exit(9)
    """
    finish("-c", textwrap.dedent(script), program=[sys.executable], cwd=lab, code=9)
    with tttlab.track("mine", resume=True) as run:
        run.checkpoint(31, PERFECT)
    assert tttlab.load_curves()["episode"].tolist() == [*range(1, 32)]
    assert not list(lab.rglob("*.journal"))


def test_a_loop_on_another_game_is_stored_as_one_and_takes_no_other_policy(lab):
    game = tttlab.Rules(rows=2, columns=2, line=2)  # any two marks are a line, so X always wins
    with tttlab.track("mine", {"game": "mine"}, seed=2**63 - 1, game=game) as run:
        grades = run.checkpoint(1, game.masks.argmax(axis=1))
        with pytest.raises(tttlab.InputError, match="plays tictactoe"):
            run.checkpoint(2, tttlab.minimax())
    assert [grades[f"exact/{key}"] for key in ("win", "optimal", "unbeatable")] == [0.5, 1, 0]
    stored = find_run(Store(resolve_address(None), writing=False), "mine", 2**63 - 1)
    assert (stored.params["game"], stored.tags["tttlab.format"]) == (game.name, "2")
    assert (stored.params["params.game"], stored.seeds[0]) == ("mine", 2**63 - 1)
    assert tttlab.load_policy(run.id).shape == game.masks.shape


def test_a_seed_picks_among_the_runs_of_a_loop(lab):
    ids = [tracked(seed=seed).id for seed in range(2)]
    store = Store(resolve_address(None), writing=False)
    for name in ("mine", "latest"):
        assert [find_run(store, name, seed).id for seed in range(2)] == ids
    with pytest.raises(tttlab.InputError, match=r"--seed:\n.*seed 1\n.*seed 0"):
        find_run(store, "mine")


def test_a_run_that_is_deleted_while_it_trains_says_so_and_can_still_be_stored(lab, cli, capsys):
    with tttlab.track("mine") as run:
        run.checkpoint(1, PERFECT)
        query(lab, "UPDATE runs SET lifecycle_stage = 'deleted'")
    assert "was deleted while it trained" in capsys.readouterr().err
    cli("upload")
    assert tttlab.load_curves()["episode"].tolist() == [1]


def test_a_run_with_no_checkpoint_fails_and_keeps_its_config_but_no_code(lab, capsys):
    with tttlab.track("mine", {"lr": 0.1}):
        pass
    (stored,) = runs_in(lab)
    assert stored.status == "FAILED"
    assert "no checkpoint" in capsys.readouterr().err
    config = yaml.safe_load((stored.artifacts / "config.yaml").read_text())
    assert config == {"track": {"name": "mine", "seed": 0, "params": {"lr": 0.1}}}
    assert not (stored.artifacts / "source").exists()  # a neighbouring file may hold secrets
    assert stored.tags["tttlab.loop"]


def test_a_figure_that_cannot_be_drawn_costs_neither_curves_nor_policy(lab, monkeypatch):
    monkeypatch.setattr("tttlab.recording.results.save_learning_curve", None)
    run = tracked()
    (stored,) = runs_in(lab)
    assert (stored.status, len(stored.curves)) == ("FAILED", 2)
    assert (tttlab.load_policy(run.id).argmax(axis=1) == PERFECT).all()


def test_ctrl_c_waits_until_the_run_is_stored(lab, monkeypatch):
    send = Store.log_artifacts

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        send(*arguments)

    monkeypatch.setattr(Store, "log_artifacts", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tracked()
    (stored,) = runs_in(lab)
    assert (stored.status, len(stored.curves)) == ("FINISHED", 2)


def test_a_store_that_is_away_loses_nothing(lab, cli, monkeypatch, capsys):
    def away(*_arguments):
        raise StoreError("The store is away.", passing=True)

    with monkeypatch.context() as outage:
        outage.setattr(Store, "create_run", away)
        outage.setattr(tracking, "_RETRY_SECONDS", 0)
        assert tracked(uri=lab / "mlflow.db").id is None
    assert runs_in(lab) == []
    advice = capsys.readouterr().err.split()
    assert advice[-2:] == ["--uri", f"sqlite:///{(lab / 'mlflow.db').as_posix()}"]
    cli(*advice[advice.index("upload") :])
    (stored,) = runs_in(lab)
    assert (stored.status, stored.curves["episode"].tolist()) == ("FINISHED", [0, 100])


@pytest.mark.slow
def test_it_leaves_generators_and_signal_handlers_alone(lab):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return random.getstate(), repr(np.random.get_state()), handlers  # noqa: NPY002

    def wavering(board):
        np.random.random()  # noqa: NPY002
        return random.choice([field for field in range(9) if board[field] == " "])

    before = state()
    with tttlab.track("mine") as run:
        run.checkpoint(1, PERFECT)
        run.checkpoint(2, wavering)
        run.checkpoint(3, PERFECT)
    assert state() == before
    assert runs_in(lab)[0].curves["exact/estimated"].tolist() == [0, 1, 0]


def test_params_that_tttlab_has_its_own_use_for_stay_settings(lab):
    config = {"checkpoints": "best", "agent": "dqn", "seed": 2, "seeds": 5, "name": "${agent}"}
    tracked(
        params=OmegaConf.create(config | {"layers": [64, 64], "optimizer": {"_target_": "Adam"}}),
        seed=2,
    )
    assert runs_in(lab)[0].params == {
        "agent": "mine",
        "seed": "2",
        "seeds": "1",
        "params.checkpoints": "best",
        "optimizer._target": "Adam",
        "params.agent": "dqn",
        "params.seeds": "5",
        "name": "dqn",
        "layers": "[64, 64]",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": ""}, "name must be a text"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"params": {"seed": 4}}, "seed=4, but the run's seed is 0"),
        ({"params": [0.1]}, "params must be a dict"),
        ({"params": {"lr": lambda progress: 0.1}}, "The param lr is <function"),
        ({"params": {"a.b": 1, "a": {"b": 2}}}, "both be stored as a.b"),
        ({"params": {1: "a", "1": "b"}}, "both be stored as 1"),
        ({"params": {"agent": 1, "params": {"agent": 2}}}, "both be stored as params.agent"),
        ({"game": "chess"}, "game must be"),
        ({"params": {"lr?": 1}}, "cannot be stored"),
        ({"params": {"a//b": 1}}, "cannot be stored"),
        ({"params": {"notes": "x" * 6001}}, "longer than 6,000"),
        ({"uri": "mlruns"}, "must be an SQLite file"),
    ],
)
def test_bad_arguments_are_refused_before_training(lab, arguments, message):
    with pytest.raises(tttlab.InputError, match=message):
        tracked(**arguments)
    assert runs_in(lab) == []


def test_a_bad_checkpoint_changes_nothing_and_a_repeated_one_replaces(lab):
    with tttlab.track("mine") as run:
        run.checkpoint(10, RANDOM_POLICY)
        for arguments, message in [
            ((5, PERFECT), "cannot follow one at 10"),
            ((20.5, PERFECT), "episodes must be a whole number"),
            ((20, PERFECT, [1, -1]), "An outcome must be win, draw"),
            ((20, PERFECT, (), {"exact/win": 1}), "own use for the metric exact/win"),
            ((20, PERFECT, (), {"loss": "0.3"}), "loss must be one number"),
            ((20, PERFECT, (), {"loss": np.ones(2)}), "loss must be one number"),
            ((20, RANDOM_POLICY * np.nan), None),
        ]:
            with pytest.raises(tttlab.InputError, match=message):
                run.checkpoint(*arguments)
        run.checkpoint(10, PERFECT)
    with pytest.raises(tttlab.InputError, match="has ended"):
        run.checkpoint(30, PERFECT)
    (stored,) = runs_in(lab)
    assert stored.curves["exact/exploitability"].tolist() == [0]
    assert stored.metrics["exact/exploitability"] == 0


def test_seeds_from_two_versions_of_a_loop_are_told_apart(lab, monkeypatch):
    Path("my_model.py").write_text("WIDTH = 1")
    Path("loop.py").write_text(
        "import tttlab, my_model\n"
        "for seed in seeds:\n"
        "    with tttlab.track('mine', seed=seed, store_code=True) as run:\n"
        "        run.checkpoint(1, policy)\n"
        "    open('my_model.py', 'w').write('WIDTH = 2')  # edited while the old code runs on\n"
    )
    monkeypatch.syspath_prepend(lab)
    for seeds in ([0, 1], [2]):
        runpy.run_path("loop.py", {"seeds": seeds, "policy": PERFECT})
    runs = runs_in(lab)
    stored = [(run.artifacts / "source/loop/my_model.py").read_text() for run in runs]
    assert stored == ["WIDTH = 1", "WIDTH = 1", "WIDTH = 2"]
    with pytest.warns(UserWarning, match="2 versions"):
        tttlab.load_curves()


def test_the_stores_password_is_not_stored_with_the_script(lab, monkeypatch):
    def refuse(*_arguments, **_options):
        raise StoreError("The store is away.", passing=True)

    monkeypatch.setattr("tttlab.tracking.recorder.open_store", refuse)
    monkeypatch.setattr(tracking, "_RETRY_SECONDS", 0)
    tracked(uri="http://me:hunter2@127.0.0.1:1", store_code=True)
    kept = b"".join(file.read_bytes() for file in lab.glob("unsent/**/*.*"))
    assert b"def tracked(" in kept
    assert b"hunter2" not in kept


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
def test_sigterm_keeps_the_curves_and_still_ends_the_program(lab):
    script = """
        import time, tttlab
        with tttlab.track("mine") as run:
            run.checkpoint(10, tttlab.load_policy("minimax"))
            print("training", flush=True)
            time.sleep(600)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    (stored,) = runs_in(lab)
    assert (process.returncode, stored.status, len(stored.curves)) == (143, "KILLED", 1)


@pytest.mark.slow
def test_inside_a_hydra_app_and_an_active_mlflow_run(tmp_path):
    script = """
        import logging, random, hydra, mlflow, tttlab
        from hydra.core.global_hydra import GlobalHydra

        def state():
            root = logging.getLogger()
            theirs = mlflow.active_run().info.run_id, mlflow.get_tracking_uri()
            return *theirs, root.level, [*root.handlers], GlobalHydra().hydra, random.getstate()

        logging.basicConfig(filename="mine.log", filemode="w", level="INFO")
        log = logging.getLogger("mine")
        mlflow.set_tracking_uri("sqlite:///theirs.db")
        with hydra.initialize(version_base=None), mlflow.start_run(run_name="outer"):
            before = state()
            config = hydra.compose(overrides=["+lr=0.1"])
            with tttlab.track("mine", config, uri="mlflow.db") as run:  # a new store
                run.checkpoint(10, tttlab.load_policy("minimax"))
                mlflow.log_metric("loss", 1.0)
            assert state() == before
            assert [*mlflow.get_run(before[0]).data.metrics] == ["loss"]
            assert mlflow.get_run(before[0]).info.status == "RUNNING"
            log.info("still logging")
    """
    (tmp_path / "app.py").write_text(textwrap.dedent(script))
    finish("app.py", cwd=tmp_path, program=[sys.executable])
    (stored,) = runs_in(tmp_path)
    assert (stored.status, stored.params["lr"], "loss" in stored.metrics) == ("FINISHED", "0.1", 0)
    assert "still logging" in (tmp_path / "mine.log").read_text()


def test_the_dict_example_learns_and_is_graded_on_its_own_greedy_moves(lab):
    example = runpy.run_path(str(ROOT / "examples/dict_qlearning.py"))
    with pytest.warns(UserWarning, match="lacks some values|equal values"):
        example["train"](seed=0, episodes=3000)
    q, rng = {}, random.Random(0)
    for episode in range(1, 3001):
        example["play_and_learn"](q, episode % 2 == 0, rng, 0.1, 0.1)
    values = np.where(RANDOM_POLICY > 0, 0.0, -np.inf)
    for row, board in enumerate(tttlab.BOARDS):
        for field, value in q.get(board, {}).items():
            values[row, field] = value
    best = values == values.max(axis=1, keepdims=True)

    (stored,) = runs_in(lab)
    assert tttlab.load_policy(stored.id) == pytest.approx(best / best.sum(axis=1, keepdims=True))
    assert stored.metrics["exact/win"] > 0.7
    assert ("own-loop",) in query(lab, "SELECT name FROM experiments")
