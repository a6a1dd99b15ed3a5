import pickle
import random
import sys

import numpy as np
import pytest
from games import Drawn, Stones, Truth
from hypothesis import given
from hypothesis import strategies as st

import tttlab
from tttlab.game.dots_and_boxes import DotsAndBoxes
from tttlab.game.hex import Hex
from tttlab.game.nim import Nim
from tttlab.game.tables import tables_of

with_openspiel = pytest.mark.skipif(sys.platform == "win32", reason="no OpenSpiel for Windows")


@st.composite
def graphs(draw):
    """Either seat may start or move twice, and a node may be reached after any number of moves."""
    count, moves = draw(st.integers(1, 9)), draw(st.integers(1, 5))
    nodes = [
        (
            draw(st.integers(0, 1)),
            draw(st.dictionaries(st.integers(0, moves - 1), later, min_size=1)),
        )
        for later in (st.integers(n + 1, count + 2) for n in range(count))
    ]
    return Drawn([*nodes, 1, 0, -1], moves)


@given(graphs())
def test_any_graph_is_graded_as_brute_force_grades_it(game):
    truth = Truth(game)

    def highest(node):
        return {max(game.legal_moves(node)): 1}

    for player, ours in ((truth.random, "random"), (truth.minimax, "minimax"), (highest, highest)):
        graded = tttlab.evaluate(ours, game=game)
        for seat, (_, row) in enumerate(graded.iterrows()):
            wins = truth.mean(player, truth.random, seat, (1).__eq__)
            worst, value = truth.mean(player, None, seat, int), truth.value(0) * (1 - 2 * seat)
            assert row["win"] == pytest.approx(float(wins), abs=1e-12)
            assert row["exploitability"] == pytest.approx(float(value - worst), abs=1e-12)
            assert row["optimal"] == (worst == value)


@with_openspiel
@pytest.mark.parametrize(
    ("game", "name", "positions", "first_wins"),
    [
        ("nim", "nim", 752, 0.5),
        ("hex", "hex(board_size=3)", 5514, 2 / 3),
        ("dots_and_boxes", "dots_and_boxes", 5547, 0.420491),
        ("hex(rows=2,columns=3)", "hex(num_rows=2,num_cols=3)", None, None),
        ("openspiel:nim", "nim", 752, 0.5),
        ("openspiel:dots_and_boxes", "dots_and_boxes", 5547, 0.420491),
    ],
)
def test_a_game_agrees_with_openspiel_state_by_state(game, name, positions, first_wins):
    import pyspiel

    game = tttlab.as_game(game)
    tables, seen = tables_of(game), set()
    waiting = [(pyspiel.load_game(name).new_initial_state(), 0)]
    while waiting:
        state, position = waiting.pop()
        if (pair := (str(state), state.current_player(), position)) in seen:
            continue
        seen.add(pair)
        assert state.is_terminal() == (position >= tables.open)
        if state.is_terminal():
            assert tables.worth[position] == state.returns()[0]
            continue
        moves = np.flatnonzero(game.masks[position]).tolist()
        assert (tables.mover[position], game.named(moves)) == (pair[1], state.legal_actions())
        waiting += [(state.child(game.move_names[m]), tables.successor[position, m]) for m in moves]
    assert len({position for *_, position in seen}) == tables.forfeit
    if positions:
        assert tables.forfeit == positions
        wins = tttlab.evaluate("random", game=game).loc["first", "win"]
        assert wins == pytest.approx(first_wins, abs=1e-6)


@with_openspiel
@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("pig", {}, "pig cannot be solved, as it has chance"),
        ("phantom_ttt", {}, "hides information"),
        ("go", {"board_size": 2}, "text does not hold all"),
        ("oware", {"num_houses_per_player": 2, "num_seeds_per_house": 2}, "text does not hold all"),
        ("breakthrough", {"rows": 4, "columns": 3}, "66 of its moves can be legal"),
        ("hexx", {}, "Did you mean hex"),
    ],
)
def test_what_openspiel_cannot_solve_is_refused(name, parameters, message):
    with pytest.raises(tttlab.InputError, match=message):
        tttlab.openspiel(name, **parameters)


class Pile:
    """A position that can be changed."""

    def __init__(self, stones):
        self.stones = stones

    def __getitem__(self, index):
        return (self.stones, 0)[index]

    def __hash__(self):
        return 0

    def __eq__(self, other):
        return self.stones == other.stones


def emptied(self, pile, move):
    pile.stones = 0
    return pile


FAULTS = {
    "go in a circle": {"after": lambda self, at, move: (at[0] - move, 1 - at[1])},
    "may have no end": {"after": lambda self, at, move: (at[0] + 1, 1 - at[1])},
    "no legal move": {"legal_moves": lambda self, at: range(at[0] != 4)},
    "move 3 is no whole number below 3": {"legal_moves": lambda self, at: [0, 3]},
    "changes its argument": {
        "__init__": lambda self: setattr(self, "start", Pile(3)),
        "after": emptied,
    },
    "not equal": {"after": lambda self, at, move: (random.randrange(at[0]), 1 - at[1])},
    "ZeroDivisionError": {"mover": lambda self, at: 0 // (at[0] - 2)},
    "mover gives 2": {"mover": lambda self, at: at[1] + 1},
    "result gives False": {"result": lambda self, at: None if at[0] else "False"},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_game_that_cannot_be_solved_is_refused_with_the_position(fault):
    with pytest.raises(tttlab.InputError, match="The position is") as refusal:
        tttlab.as_game(type("Faulty", (Stones,), FAULTS[fault])())
    assert fault in str(refusal.value).replace("'", "")


def test_a_subclass_of_rules_is_never_taken_for_tic_tac_toe():
    with pytest.raises(tttlab.InputError, match=r"own-game\.md"):
        tttlab.evaluate("random", game=type("Mine", (tttlab.Rules,), {"winner": None})())


def test_what_needs_observations_or_symmetries_says_so():
    with pytest.raises(tttlab.InputError, match="observe"):
        tttlab.dqn(game=Stones())
    with pytest.raises(tttlab.InputError, match="symmetries"):
        tttlab.qlearn(game=Stones(), symmetry=True)


def test_wrong_symmetries_are_refused():
    wrong = {"symmetries": lambda self, at: [(at, [2, 1, 0])]}
    with pytest.raises(tttlab.InputError, match="symmetries of Mirrored are wrong"):
        tttlab.qlearn(game=type("Mirrored", (Stones,), wrong)(), symmetry=True)


def test_a_changed_object_is_another_game():
    game = Stones(4)
    assert not tttlab.evaluate("minimax", game=game).loc["first", "unbeatable"]
    game.start = 5, 0
    assert tttlab.evaluate("minimax", game=game).loc["first", "unbeatable"]


def test_a_game_survives_a_pickle_with_its_observations():
    game = tttlab.as_game(Hex(2, 2))
    assert (pickle.loads(pickle.dumps(game)).observations == game.observations).all()


@pytest.mark.slow
def test_all_64_moves_can_be_learnt_under_their_own_numbers():
    names = range(0, 640, 10)
    game = Drawn([(0, {name: 1 if name == 630 else 2 for name in names}), 1, -1], 1000)
    assert tttlab.evaluate(lambda node: 630, game=game).loc["first", "win"] == 1
    for factory in (tttlab.qlearn, tttlab.negamax):
        last = tttlab.train(factory(game=game), episodes=5000, checkpoints=[]).iloc[-1]
        assert last["exact/first/win"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qlearn", "td", "negamax", "proof_numbers", "dqn", "alphazero"])
def test_learners_become_optimal_where_a_player_moves_twice(name):
    agent = getattr(tttlab, name)(game=DotsAndBoxes(1, 2))
    episodes = 5000 if name in ("dqn", "alphazero") else 200_000
    last = tttlab.train(agent, "self", episodes=episodes, checkpoints=[], seeds=3)
    assert last["exact/optimal"].median() == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sarsa", "expected_sarsa", "double_q"])
def test_the_other_tables_become_optimal_there_with_a_mask(name):
    # Without one, each further move is a further chance to explore into an invalid one.
    agent = getattr(tttlab, name)(game=DotsAndBoxes(1, 2), mask_illegal=True)
    last = tttlab.train(agent, "self", episodes=50_000, checkpoints=[], seeds=3)
    assert last["exact/optimal"].all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["menace", "ppo"])
def test_the_others_learn_there_too(name):
    agent = getattr(tttlab, name)(game=(game := DotsAndBoxes(1, 2)))
    last = tttlab.train(agent, "self", episodes=50_000, checkpoints=[], seeds=3)
    truth = Truth(game)
    assert last["exact/mistakes"].mean() < truth.grades(truth.random)["exact/mistakes"] / 2


@pytest.mark.slow
def test_the_score_learner_learns_there_from_a_random_opponent():
    # It does not explore, so against itself it repeats a few games.
    agent = tttlab.score(game=(game := DotsAndBoxes(1, 2)))
    last = tttlab.train(agent, episodes=50_000, checkpoints=[], seeds=3)
    truth = Truth(game)
    assert last["exact/loss"].mean() < truth.grades(truth.random)["exact/loss"] / 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qlearn", "td", "negamax", "proof_numbers"])
def test_symmetry_across_seats_and_depths_learns_nim(name):
    agent = getattr(tttlab, name)(game=Nim((1, 3, 4)), symmetry=True)
    last = tttlab.train(agent, "self", episodes=200_000, checkpoints=[], seeds=3)
    assert last["exact/optimal"].all()
