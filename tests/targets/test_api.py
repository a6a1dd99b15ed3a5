import copy
import random
from collections import defaultdict

import numpy as np
import pytest
from bot_styles import MOVES, POLICY, own_move

import tttlab
from tttlab.game.tictactoe import LEGAL, RANDOM_POLICY

GRADES = ["win", "draw", "loss", "invalid"]


def test_arrays_of_fields_and_of_probabilities():
    assert np.array_equal(tttlab.as_policy(MOVES), POLICY)
    assert np.array_equal(tttlab.as_policy(MOVES.tolist()), POLICY)
    rounded = tttlab.as_policy(RANDOM_POLICY.astype(np.float32))
    assert np.abs(rounded.sum(axis=1) - 1).max() < 1e-12


def test_evaluate_gives_the_known_fractions():
    lucky = tttlab.evaluate("random")
    assert lucky["exploitability"].mean() == pytest.approx(116101 / 120960)
    lowest = tttlab.evaluate(tttlab.minimax(ties="lowest"))
    assert lowest["win"].tolist() == pytest.approx([191 / 192, 254 / 315])
    assert lowest["exploitability"].tolist() == [0, 0]
    against = tttlab.evaluate(RANDOM_POLICY, opponent=tttlab.load_policy("minimax"))
    assert against["loss"].tolist() == pytest.approx([2645 / 3402, 75257 / 77760])
    assert tttlab.evaluate(own_move)[GRADES].equals(tttlab.evaluate(POLICY)[GRADES])


def test_a_source_for_one_seat_says_so():
    first = {b: int(m) for b, m in zip(tttlab.BOARDS, MOVES, strict=True) if b.count(".") % 2}
    assert list(tttlab.evaluate(first).index) == ["first"]
    assert list(tttlab.evaluate(POLICY, first).index) == ["second"]
    with pytest.warns(UserWarning, match="only the first seat"):
        tttlab.as_policy(first)
    with pytest.raises(tttlab.InputError, match="cannot meet"):
        tttlab.evaluate(first, first)


class Learner:
    """It learns from every question, in a table that grows when it is read."""

    def __init__(self):
        self.q = defaultdict(lambda: [0.0] * 9)
        self.q.update(zip(tttlab.BOARDS[:300], POLICY[:300].tolist(), strict=False))
        self.rng, self.epsilon, self.history = np.random.default_rng(1), 0.5, []

    def act(self, state):
        free = [n for n in range(9) if state[n] == "."]
        if self.rng.random() < self.epsilon:
            return random.choice(free)
        move = max(free, key=self.q[state].__getitem__)
        self.q[state][move] -= 2
        self.history.append(state)
        self.last = move
        return move


def test_a_live_learner_is_left_exactly_as_it_was():
    learner = Learner()
    before = copy.deepcopy(vars(learner)), random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    policy = tttlab.as_policy(learner, set={"epsilon": 0}, seats="both")
    with pytest.warns(UserWarning, match="lacks some positions"):
        tttlab.as_policy(learner.q)
    assert learner.rng.random() == before[0].pop("rng").random()
    del learner.rng
    assert (vars(learner), random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
    expected = np.where(np.arange(len(MOVES)) < 300, MOVES, LEGAL.argmax(axis=1))
    assert tttlab.evaluate(policy)[GRADES].equals(tttlab.evaluate(expected)[GRADES])


def test_a_table_is_read_the_same_way_from_its_first_entry_on():
    assert np.array_equal(tttlab.as_policy({}), RANDOM_POLICY)
    with pytest.warns(UserWarning, match=r"seat") as warned:
        young = tttlab.as_policy({"XO.......": {4: 0.5}, ".........": {0: 0.1}})
    for assumption in ("only the first seat", "count as 0", "at random", "--plays O"):
        assert any(assumption in str(each.message) for each in warned)
    assert young[tttlab.BOARDS.index("XO......."), 4] == young[0, 0] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tttlab.as_policy(np.zeros((3, 3))), r"shape \(4520, 9\)"),
        (lambda: tttlab.as_policy(POLICY * 2), "add up to 1"),
        (lambda: tttlab.as_policy(POLICY * np.nan), "add up to 1"),
        (lambda: tttlab.as_policy(MOVES + 1), "from 0 to 8"),
        (lambda: tttlab.as_policy([[1], [1, 2]]), "shape"),
        (lambda: tttlab.as_policy(None), "neither a function"),
        (lambda: tttlab.as_policy(lambda board: "pass"), "no way was found"),
        (lambda: tttlab.as_policy(own_move, mark="X"), "Did you mean marks"),
        (lambda: tttlab.as_policy(own_move, board="lsit"), "Did you mean list"),
        (lambda: tttlab.as_policy(own_move, set={"eps": 0}), "no variable or argument eps"),
        (lambda: tttlab.load_policy(POLICY), "use as_policy"),
        (lambda: tttlab.load_policy("missing.py"), "missing.py cannot be read"),
        (lambda: tttlab.load_policy("latest", seed="one"), "seed must be"),
        (lambda: tttlab.load_policy("latest", sed=1), "Did you mean seed"),
        (lambda: tttlab.evaluate(POLICY, oponent=POLICY), "Did you mean opponent"),
    ],
    ids=range(15),
)
def test_bad_arguments_get_a_message(call, message):
    with pytest.raises(tttlab.InputError, match=message):
        call()
