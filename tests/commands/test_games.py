import json

import numpy as np
import pandas as pd
import pytest
import yaml
from support import SMALL, planned, runs_in, untimed

import tttlab
from tttlab.game.rules import MARKS_GAMES
from tttlab.jobs.needs import needs

LOST = ("game.rows=2", "game.columns=5", "game.line=2")  # the second seat cannot help losing


@pytest.mark.parametrize("name", MARKS_GAMES)
def test_every_game_has_its_file(cli, name):
    shown = cli(f"game={name}", "--cfg", "job", "--package", "game").out
    assert tttlab.Rules(**yaml.safe_load(shown)) == MARKS_GAMES[name]


def test_a_game_is_the_same_however_it_is_spelt_and_the_default_leaves_no_trace():
    (named, default), warnings = planned("game=misere,tictactoe")
    (spelt,), _ = planned("game.misere=true")
    assert (spelt.params, warnings) == (named.params, [])
    assert (named.params["game"], named.params["game.misere"]) == ("misere", "True")
    (changed,), _ = planned("game=connect_three", "game.misere=true")
    assert changed.game == tttlab.Rules(4, 4, 3, gravity=True, misere=True)
    assert not any(key.startswith("game") for key in (*default.params, *default.config))


def test_a_job_of_the_last_release_keeps_its_fingerprint():
    (job,), _ = planned("agent.alpha=0.1", "episodes=500", "seeds=2")
    assert "8dee4f611b3a8c0b2a1e" in job.fingerprints  # as commit 5a11fd7 stored it


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("game=connect_four game.rows=6 game.columns=7", "10,000,000 positions"),
        ("game.line=4", "no such line fits on 3×3"),
        ("game=misery", "misere"),
        ("+game.colums=4", "Did you mean game.columns"),
        ("game=misere agent=python agent.source=tttlab.course_examples:AtOnce", "only tictactoe"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused(lab, cli, words, message):
    assert message in cli(*words.split(), code=2).err
    assert runs_in(lab) == []


@pytest.mark.slow
def test_a_run_of_another_game_is_stored_rerun_and_loaded_only_on_that_game(lab, cli):
    cli("game=misere", *SMALL)
    (run,) = runs_in(lab)
    assert run.tags["tttlab.format"] == "2"
    saved = np.load(run.artifacts / "agents/agent-seed0.npz")
    assert (saved["format"], saved["game"]) == (2, "misere")
    expected = tttlab.train(tttlab.qlearn(game="misere"), episodes=200, checkpoints=[100])
    pd.testing.assert_frame_equal(run.curves, untimed(expected), check_exact=True)

    assert "Nothing to do" in cli("game.misere=true", "resume=true", *SMALL).err
    cli("--config-name", run.artifacts / "config.yaml")
    assert (runs_in(lab)[1].params, runs_in(lab)[1].points()) == (run.params, run.points())
    for words in (["agent.load=latest"], ["opponent=fixed", "opponent.source=latest"]):
        refusal = cli(*words, code=2).err
        assert "misere" in refusal
        assert "tictactoe" in refusal
    cli("game=misere", "agent.load=latest", "episodes=1")
    assert np.load(runs_in(lab)[2].artifacts / "agents/agent-seed0.npz")["visits"].sum() > 200


@pytest.mark.slow
def test_a_lost_seat_is_named_and_a_policy_table_plays_its_game(lab, cli):
    shown = cli(*LOST, "agent=minimax", *SMALL).out
    assert "the second seat is lost by force" in shown
    assert "Optimal: yes" in shown
    cli("export", "latest", "--out", "perfect.csv")
    cli(*LOST, "agent=fixed", "agent.source=perfect.csv", *SMALL)
    trained, from_file = runs_in(lab)
    assert from_file.metrics["exact/win"] == pytest.approx(trained.metrics["exact/win"])
    assert (from_file.metrics["exact/optimal"], from_file.metrics["exact/unbeatable"]) == (1, 0)
    assert json.loads(cli("check", "latest", "--json").out)["first"]["win"] == pytest.approx(1)
    refusal = cli("agent=fixed", "agent.source=perfect.csv", code=2).err
    assert "A board of tictactoe is 9 marks" in refusal


@pytest.mark.slow
def test_a_sweep_ranks_within_each_game(cli):
    shown = cli("-m", "game=tictactoe,misere", "agent.alpha=0.1,0.5", *SMALL).out
    assert [line[0] for line in shown.splitlines() if line[:1].isdigit()] == list("1212")
    assert shown.index("99.48%") < shown.index("misere: 3×3") < shown.index("90.10%")


@pytest.mark.slow
def test_a_large_game_gets_fewer_checkpoints_and_says_what_it_needs():
    (small, large), _ = planned("game=three_by_four,connect_four")
    assert (small.plan.checkpoints, large.plan.checkpoints, needs([small])) == (100, 10, "")
    assert "connect_four has 3,945,711 positions. This needs up to" in needs([small, large])
