from collections import Counter
from functools import cache

import numpy as np

from tttlab.course.tictactoe import ALL_BOARDS, LEGAL, MOVER, OPEN, OUTCOME, SUCCESSOR
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.symmetry import move_classes, position_classes
from tttlab.game.tables import DRAW, LOSS, WIN


def test_positions():
    assert (len(ALL_BOARDS), OPEN) == (5478, 4520)
    assert Counter(OUTCOME[OPEN : len(ALL_BOARDS), 0].tolist()) == {WIN: 626, LOSS: 316, DRAW: 16}
    by_marks = Counter(map(rules.turn, ALL_BOARDS))
    assert [by_marks[n] for n in range(10)] == [1, 9, 72, 252, 756, 1260, 1520, 1140, 390, 78]


def test_games():
    @cache
    def games(position):
        if position >= OPEN:
            return Counter([int(OUTCOME[position, 0])])
        return sum((games(int(to)) for to in SUCCESSOR[position, :9][LEGAL[position]]), Counter())

    assert games(0) == {WIN: 131_184, LOSS: 77_904, DRAW: 46_080}
    assert games(0).total() == 255_168


def test_every_position_comes_before_its_successors():
    assert (np.arange(OPEN)[:, None] < SUCCESSOR).all()


def test_symmetry():
    classes = position_classes(TICTACTOE)
    assert (len(set(classes)), len(set(classes[OPEN:]))) == (765, 138)
    corner, edge, centre = (0, 1, 4)
    assert move_classes(TICTACTOE)[0].tolist() == [
        corner,
        edge,
        corner,
        edge,
        centre,
        edge,
        corner,
        edge,
        corner,
    ]


def test_menace_has_304_and_289_boxes():
    boxes = [
        set(position_classes(TICTACTOE)[:OPEN][(seat == MOVER) & (LEGAL.sum(axis=1) > 1)])
        for seat in (0, 1)
    ]
    assert [len(each) for each in boxes] == [304, 289]
