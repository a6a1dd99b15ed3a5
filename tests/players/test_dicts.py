from collections import defaultdict

import numpy as np
import pytest

import tttlab
from tttlab.game.fieldsets import random_policy

GAME = tttlab.Rules()
MOVES = tttlab.minimax(ties="lowest").chances.argmax(axis=1)
POLICY = np.eye(9)[MOVES]
BOARD = tttlab.BOARDS.index("XO.......")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_each_form_of_entry_gives_the_same_policy():
    moves = dict(zip(tttlab.BOARDS, MOVES, strict=True))
    for table in (
        moves,
        dict(zip(tttlab.BOARDS, POLICY + 5 * ~GAME.masks, strict=True)),
        {board: {move: 1.0} for board, move in moves.items()},
        dict.fromkeys(moves.items(), 0.5),
    ):
        assert np.array_equal(tttlab.as_policy(table), POLICY)


@pytest.mark.parametrize(
    ("table", "flags", "moves"),
    [
        ({"XO.......": {2: -1.0}}, {}, [3, 4, 5, 6, 7, 8]),
        ({"XO.......": {2: -1.0}}, {"ties": "lowest"}, [3]),
        ({"XO.......": {2: -1.0}}, {"ties": "highest"}, [8]),
        ({"XO.......": {2: -1.0}}, {"missing": "skip"}, [2]),
        ({"XO.......": {2: -1.0}}, {"missing": -2}, [2]),
        (defaultdict(lambda: -2, {("XO.......", 2): -1.0}), {}, [2]),
        ({"XO.......": defaultdict(lambda: -2, {2: -1.0})}, {}, [2]),
        (defaultdict(lambda: np.arange(9), {".........": [0] * 9}), {}, [8]),
    ],
    ids=range(8),
)
def test_ties_and_missing_values(table, flags, moves):
    size = len(table)
    assert np.flatnonzero(tttlab.as_policy(table, **flags)[BOARD]).tolist() == moves
    assert len(table) == size


def test_what_is_assumed_is_said():
    assert np.array_equal(tttlab.as_policy({}), random_policy(GAME))
    with pytest.warns(UserWarning, match=r"seat") as warned:
        tttlab.as_policy({"XO.......": {4: 0.5}, ".........": {0: 0.1}})
    for assumption in ("only the first seat", "count as 0", "at random"):
        assert any(assumption in str(each.message) for each in warned)


def test_a_table_for_one_seat_is_graded_there():
    first = {b: int(m) for b, m in zip(tttlab.BOARDS, MOVES, strict=True) if b.count(".") % 2}
    assert list(tttlab.evaluate(first).index) == ["first"]
    assert list(tttlab.evaluate(POLICY, first).index) == ["second"]
    with pytest.raises(tttlab.InputError, match="cannot meet"):
        tttlab.evaluate(first, first)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({(0,) * 9: 4}, "is no board of tictactoe"),
        ({"OO.......": 4}, "is no board of tictactoe"),
        ({".........": 0.5}, "no move from 0 to 8"),
        ({".........": 9}, "no move from 0 to 8"),
        ({".........": [float("nan")] * 9}, "is NaN"),
    ],
)
def test_any_other_dict_is_refused(table, message):
    with pytest.raises(tttlab.InputError, match=message):
        tttlab.as_policy(table)
