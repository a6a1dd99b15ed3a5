import json
import re
import runpy
import shutil

import numpy as np
import pytest
from support import ROOT, runs_in

import tttlab

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("agent", ["dqn", "ppo"])
def test_the_manuals_lines_of_numpy_play_as_the_run_does(cli, lab, agent):
    cli(f"agent={agent}", "agent.hidden=[24,16]", "episodes=2000", "checkpoints=[]")
    (run,) = runs_in(lab)
    assert np.isfinite(run.metrics["agent/loss"])
    shutil.copy(run.artifacts / "agents/agent-seed0.npz", lab)
    manual = (ROOT / "docs/networks.md").read_text("utf-8")
    (lab / "player.py").write_text(re.search(r"# player\.py\n(.*?)```", manual, re.DOTALL)[1])
    move, game = runpy.run_path("player.py")["best_move"], tttlab.Rules()
    saved = dict(np.load("agent-seed0.npz"))
    moves = [move(saved, *seen) for seen in zip(game.observations, game.masks, strict=True)]
    assert moves == tttlab.load_policy("latest").argmax(axis=1).tolist()


def test_a_saved_alphazero_is_graded_with_search_as_a_run_with_it_is(cli, lab):
    words = ("agent=alphazero", "opponent=self", "episodes=50", "checkpoints=[]")
    cli(*words, "agent.eval_simulations=200")
    cli(*words)
    searched, plain = (run.metrics for run in runs_in(lab))
    assert searched["win_rate"] == plain["win_rate"]
    assert searched["exact/mistakes"] < plain["exact/mistakes"] / 2
    assert "eval_simulations" in cli("check", "latest").out
    graded = json.loads(cli("check", "latest", "--set", "eval_simulations=200", "--json").out)
    assert graded["second"]["win"] == pytest.approx(searched["exact/second/win"], abs=1e-12)
    assert not graded["estimated"]
    refusal = cli(*words, "game=three_by_four", "agent.eval_simulations=1e5", code=2)
    assert "too high" in refusal.err


@pytest.mark.parametrize(
    ("words", "code"),
    [("seat=first", "one_seat"), ("opponent=minimax opponent.ties=lowest", "narrow_opponent")],
)
def test_a_network_gets_the_findings_of_its_training(cli, lab, words, code):
    cli("agent=dqn", "episodes=10000", "checkpoints=10", *words.split())
    graded = json.loads(cli("check", "latest", "--json").out)
    assert graded["findings"][0]["code"] == code
    assert not graded["more_games_help"]


def test_dqn_can_learn_the_rules():
    curves = tttlab.train(tttlab.dqn(mask_illegal=False), episodes=20_000, checkpoints=[1], seeds=3)
    before, then = curves.groupby("episode")["exact/second/invalid"].mean()
    assert before > 0.5
    assert then < 0.05


@pytest.mark.parametrize(
    ("agent", "settings", "episodes"),
    [("ppo", {}, 50_000), ("alphazero", {"symmetry": True}, 2000)],
)
def test_most_seeds_end_unbeatable(agent, settings, episodes):
    player = getattr(tttlab, agent)(**settings)
    last = tttlab.train(player, "self", episodes=episodes, checkpoints=[], seeds=20, seed=2000)
    assert last["exact/unbeatable"].mean() >= 0.7
