"""Built-in agents and users' rules on games other than tic-tac-toe."""

import sys
from typing import NamedTuple

import numpy as np
import pytest
from support import AGENTS, ROOT

import tttlab
from tttlab import toolkit
from tttlab.agents.interface import game_of
from tttlab.game.naming import as_game
from tttlab.game.rules import MARKS_GAMES, Rules
from tttlab.game.tables import tables_of
from tttlab.testing import check_agent
from tttlab.toolkit import Estimates, new_table, pick, q_settings


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("game", [Rules(3, 4, 3, True, True), "dots_and_boxes(rows=1)"], ids=str)
def test_every_agent_keeps_the_contract_on_other_games(game, name):
    check_agent(getattr(tttlab, name)(game=game))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "episodes"),
    [
        ("minimax", {}, 1),
        ("negamax", {}, 30_000),
        ("proof_numbers", {}, 10_000),
        ("qlearn", {"symmetry": True, "mask_illegal": True}, 1_000_000),
    ],
)
@pytest.mark.parametrize("game", ["misere", "3x4_line3_misere", "nim", "dots_and_boxes"])
def test_self_play_finds_the_value_of_a_drawn_a_won_and_a_lost_game(game, name, settings, episodes):
    agent = getattr(tttlab, name)(game=game, **settings)
    last = tttlab.train(agent, "self", episodes=episodes, checkpoints=[]).iloc[-1]
    assert (last["exact/optimal"], last["exact/exploitability"]) == (1, 0)
    assert last["exact/unbeatable"] == (game == "misere")


def test_two_games_are_refused_by_name_although_their_tables_have_one_shape():
    with pytest.raises(tttlab.InputError, match="plays misere, and the opponent plays tictactoe"):
        tttlab.train(tttlab.qlearn(game="misere"), tttlab.random())
    with pytest.raises(tttlab.InputError, match="can play connect_three only if"):
        tttlab.train(tttlab.qlearn(game="connect_three"), tttlab.minimax().chances)


@pytest.mark.slow
def test_the_example_rule_plays_another_game_unchanged(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/own_rule")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from monte_carlo import monte_carlo

    agent = monte_carlo(game=MARKS_GAMES["connect_three"], mask_illegal=True)
    assert tttlab.train(agent, episodes=50_000, checkpoints=[])["exact/first/win"].iloc[-1] > 0.98


def rule(act, extra=None):
    class Mine(NamedTuple):
        q: Estimates
        extra: object

        def learn(self, game, rng):
            pass

        def policy(self, out):
            self.q.policy(out)

    Mine.act = act
    return q_settings(lambda q: Mine(q, extra))


@pytest.mark.parametrize(
    ("factory", "cause"),
    [
        (rule(lambda self, at, clock, rng: 0, toolkit.tables_of("misere").free), "plays misere"),
        (rule(lambda self, at, clock, rng: 0, new_table()), "another plays tictactoe"),
    ],
)
def test_a_rule_for_tic_tac_toe_is_refused_on_another_game(factory, cause):
    with pytest.raises(tttlab.InputError, match=cause):
        tttlab.train(factory(game="connect_three"), episodes=10)


def test_a_new_array_does_not_inherit_the_game_of_a_freed_one():
    class Holder(NamedTuple):
        array: np.ndarray

    # Tables that the cache does not keep, as when two threads build one game at once.
    tables_of.__wrapped__(as_game("nim"))
    arrays = [np.zeros(1) for _ in range(100_000)]  # enough to reuse every freed address
    assert not any(game_of(Holder(array)) for array in arrays)


@pytest.mark.slow
def test_a_rule_cannot_read_past_the_end_of_an_array():
    factory = rule(lambda self, at, clock, rng: pick(self.extra[at], rng), np.full(100, 15))
    with pytest.raises(IndexError):
        tttlab.train(factory(game="connect_three"), episodes=100)
