import sys
from typing import NamedTuple

import numpy as np
import pytest
from support import ROOT, planned, runs_in

import tttlab
from tttlab.agents.weights import arrays_of, divergence, shared_start
from tttlab.formats.saved_agent import read_agent, write_agent
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.testing import check_agent
from tttlab.training.entrant import Rule
from tttlab.training.plan import Plan
from tttlab.training.replicate import Replicate
from tttlab.training.snapshot import Snapshot, start_from

EXAMPLES = ROOT / "examples/own_rule"


def saved(run):
    (file,) = run.artifacts.rglob("*.npz")
    return read_agent(file.read_bytes(), "it")


def test_each_seed_and_side_starts_from_its_own_weights():
    def starts(seed):
        players = Replicate(tttlab.dqn(), tttlab.dqn(), Plan(), seed).players
        return [each.q.first.now.tobytes() for each in players]

    assert starts(3) == starts(3)
    assert len({*starts(3), *starts(4)}) == 4


class Own(NamedTuple):
    weights: np.ndarray
    schedule: np.ndarray = np.linspace(1, 0, 50)


class Drawing(Own):
    def draw_start(self, rng):
        self.weights[:] = rng.normal(size=self.weights.shape)


def test_weights_that_all_seeds_would_share_are_named():
    random = np.random.default_rng(0).normal(size=(19, 9))
    assert "same weights" in shared_start(Own(random))
    for fine in (Drawing(random), Own(np.zeros(9)), tttlab.dqn(), tttlab.proof_numbers()):
        assert shared_start(fine) is None


def test_what_has_changed_is_saved_and_loaded_and_a_setting_is_not(tmp_path):
    rule = Rule(Drawing(np.zeros((4, 2))))
    player = rule.enter(0, np.random.SeedSequence(0), None, 0)
    policy = TICTACTOE.masks / TICTACTOE.masks.sum(axis=1, keepdims=True)
    write_agent(Snapshot(TICTACTOE, policy, learnt=rule.learnt(player)), tmp_path / "a.npz")
    snapshot = read_agent((tmp_path / "a.npz").read_bytes(), "it")

    start_from(later := Drawing(np.zeros((4, 2)), np.ones(50)), snapshot)
    assert (later.weights == player.weights).all()
    assert (later.schedule == 1).all()
    with pytest.raises(tttlab.InputError, match=r"weights has shape \(4, 2\).*shape \(5, 2\)"):
        start_from(Drawing(np.zeros((5, 2))), snapshot)


def test_tables_and_working_memory_are_not_among_the_arrays():
    assert arrays_of(tttlab.double_q()) == arrays_of(tttlab.mcts()) == {}
    assert {name.partition(".")[0] for name in arrays_of(tttlab.alphazero())} == {"network"}


def test_nan_among_own_weights_is_divergence():
    assert divergence(Drawing(np.array([1.0, np.nan])), 1) == "its weights holds NaN"
    assert divergence(Drawing(np.ones(2)), 1) is None


@pytest.mark.parametrize(
    ("words", "episodes"),
    [
        ((), 3_000_000),
        (("agent=dqn",), 100_000),
        (("opponent=mcts",), 100_000),
        (("agent=alphazero", "opponent=dqn"), 20_000),
        (("agent=dqn", "episodes=5e6"), 5_000_000),
    ],
)
def test_the_slower_player_sets_the_default_length(words, episodes):
    (job,) = planned(*words, "tracking.run_name=${episodes}")[0]
    assert job.plan.episodes == float(job.name) == episodes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [("mcts", {"simulations": 5}), ("dqn", {}), ("alphazero", {"simulations": 5, "hidden": 70})],
)
def test_the_contract_holds_with_gravity_and_misere(name, settings):
    check_agent(getattr(tttlab, name)(game=Rules(3, 3, 3, gravity=True, misere=True), **settings))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dqn", "alphazero"])
def test_self_play_with_the_defaults_makes_most_seeds_unbeatable(name):
    curves = tttlab.train(getattr(tttlab, name)(), "self", seeds=5, checkpoints=[])
    assert curves["exact/unbeatable"].sum() >= 3
    assert curves["exact/win"].min() > 0.9


@pytest.mark.slow
def test_a_network_is_shown_and_goes_on_from_where_it_was_saved(lab, cli):
    words = ("agent=dqn", "opponent=self", "checkpoints=[]")
    cli(*words, "episodes=3000")
    cli(*words, "episodes=1", "agent.load=latest", "agent.learning_rate=1e-30", "seed=5")
    first, second = (saved(run) for run in runs_in(lab))
    assert np.array_equal(first.values, second.values)
    assert np.array_equal(np.isfinite(first.values), TICTACTOE.masks)
    assert np.array_equal(first.values.argmax(axis=1), first.policy.argmax(axis=1))
    assert second.learnt["q.decay"][1] == pytest.approx(0.999**6002)
    assert (
        f"{first.values[0].max():.2f}" in cli("play", "latest", "--values", "--seat", "second").out
    )
    assert "such as hidden" in cli(*words, "agent.load=latest", "agent.hidden=100", code=2).err
    assert "needs agent.load" in cli(*words, "agent.frozen=true", code=2).err


@pytest.mark.slow
def test_a_network_that_diverges_fails_and_is_not_graded(lab, cli):
    words = ("agent=dqn", "opponent=self", "agent.learning_rate=1", "checkpoints=[]")
    assert "diverged" in cli(*words, code=1).err
    (run,) = runs_in(lab)
    assert (run.status, run.metrics) == ("FAILED", {})


@pytest.mark.slow
def test_proof_numbers_goes_on_from_its_proof(lab, cli):
    cli("agent=proof_numbers", "opponent=self", "episodes=500")
    cli("agent=proof_numbers", "opponent=self", "episodes=1", "agent.load=latest")
    assert [run.metrics["exact/unbeatable"] for run in runs_in(lab)] == [1, 1]


@pytest.mark.slow
def test_the_linear_example_learns_on_another_game_and_loads(lab, cli):
    words = ("--config-dir", EXAMPLES, "agent=linear", "game=connect_three", "checkpoints=[]")
    assert "Every seed" not in cli(*words, "episodes=20000").err
    cli(*words, "episodes=1", "agent.load=latest", "agent.alpha=0.0")
    sys.modules.pop("linear", None)
    first, second = (run.metrics["exact/win"] for run in runs_in(lab))
    assert first == second > 0.75
