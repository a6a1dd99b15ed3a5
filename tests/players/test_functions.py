import copy
import os
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from bots import after, best, centre_first, free, true_results, true_wins

import tttlab

WINS = pytest.approx(true_wins(centre_first))


def wins(bot, **flags):
    return tttlab.evaluate(tttlab.as_policy(bot, **flags))["win"].tolist()


class Copied:
    def __init__(self, cells):
        self.cells = cells


def test_a_function_of_the_board_is_asked_once_in_each_position(capfd):
    def bot(board):
        os.write(1, f"{''.join(copy.deepcopy(Copied(board)).cells)}\n".encode())
        return centre_first(board)

    assert wins(bot) == WINS
    asked = Counter(capfd.readouterr().out.splitlines())
    assert asked.total() - len(asked) < 40  # those that show which marks it compares


def pick(empty):
    return 4 if empty[4] else list(empty).index(True)


def write(board, mark):
    board[1 + centre_first(board[1:])] = mark


STYLES = {
    "rows": (lambda b: divmod(pick([c == 0 for row in b for c in row]), 3), "1,-1,0", "row-column"),
    "dict-1-9": (lambda b: 1 + pick([b[n + 1] == "-" for n in range(9)]), "x,o,-", "1-9"),
    "string": (
        lambda b: "789456123"[pick([c.isdigit() for c in b])],
        "X,O,digits-from-1",
        "keypad",
    ),
    "list-of-ten": (write, "X,O,space", "written"),
    "tuple": (lambda b: [*after("".join(b), centre_first(b))], "X,O,space", "new-board"),
    "float-array-3x3": (
        lambda b: np.array(divmod(pick(b.ravel() == 0), 3))[::-1] + 1,
        "1,2,0",
        "column-row-from-1",
    ),
    "pettingzoo": (lambda b: np.int64(pick(b["action_mask"] == 1)), None, None),
    "planes-first": (lambda b: pick(b.sum(axis=0).ravel() == 0), None, None),
}


@pytest.mark.parametrize("board", STYLES)
def test_flags_state_another_convention(board):
    bot, marks, moves = STYLES[board]
    assert wins(bot, board=board, marks=marks, moves=moves) == WINS


@pytest.mark.parametrize(("plays", "seen"), [(None, "XO"), ("O", "OO"), ("O,X", "OX")])
def test_its_own_mark_is_on_the_board_and_in_its_argument(plays, seen):
    def bot(board, mark):
        seat = (9 - board.count(" ")) % 2
        assert mark == seen[seat]
        assert board.count(mark) == (9 - board.count(" ")) // 2
        return centre_first(board)

    assert wins(bot, plays=plays) == WINS


def test_a_dict_of_chances_is_graded_exactly():
    graded = tttlab.evaluate(lambda board: {n: 1 / len(free(board)) for n in free(board)})
    assert graded["win"].tolist() == pytest.approx([737 / 1260, 121 / 420], abs=1e-12)


def test_a_function_that_draws_is_sampled():
    with pytest.warns(UserWarning, match="draws random numbers"):
        graded = tttlab.evaluate(lambda board: random.choice(free(board)))
    assert graded["win"].tolist() == pytest.approx([737 / 1260, 121 / 420], abs=0.02)


def test_a_function_with_a_memory_has_exactly_its_results_against_random():
    def by_rule(before, board):
        """The first free field after the latest mark that is new."""
        new = [n for n in range(9) if board[n] != before[n]]
        return min(free(board), key=lambda n: (n - max(new, default=0)) % 9)

    seen = []

    def bot(board):
        before = seen[-1] if board.count(" ") < 8 else " " * 9
        seen.append(board)
        return by_rule(before, board)

    def truth(boards):
        return by_rule(boards[-3] if len(boards) > 2 else " " * 9, boards[-1])

    with pytest.warns(UserWarning, match="depend on the moves before"):
        graded = tttlab.evaluate(bot)
    expected = [true_results(truth, seat) for seat in (0, 1)]
    assert graded[["win", "loss"]].to_numpy() == pytest.approx(np.array(expected, float))
    assert seen == []


def test_the_game_that_beats_it_is_one_that_it_plays():
    seen = []

    def bot(board):
        seen.append("".join(board))
        return 2 if seen[-2:] == ["        X", "X   O   X"] else best(board)

    with pytest.warns(UserWarning, match="moves before"):
        assert tttlab.evaluate(bot).loc["second", "losing_line"][:4] == [8, 4, 0, 2]


@pytest.mark.parametrize("game", ["misere", "2x4_line3", "3x3_line3_gravity"])
def test_a_function_plays_every_game(game):
    rules = tttlab.as_game(game)
    lowest = tttlab.evaluate(rules.masks.argmax(axis=1), game=game)
    assert tttlab.evaluate(lambda board: board.index(" "), game=game).equals(lowest)


def blocker(own, other):
    def bot(board):
        if board[:2] in ([own, own], [other, other]) and board[2] == " ":
            return 2
        return centre_first(board)

    return bot


def test_a_function_for_other_marks_is_refused():
    with pytest.raises(tttlab.InputError, match=r"compares cells with 'C' or 'H'.*other marks"):
        tttlab.as_policy(blocker("C", "H"))
    with pytest.raises(tttlab.InputError, match="compares cells with 0"):
        tttlab.as_policy(lambda board: board.index(0))
    with pytest.warns(UserWarning, match="with '0', and never with 'O'"):
        tttlab.as_policy(blocker("X", "0"))
    stated = wins(blocker("C", "H"), marks="C,H,space", plays="C")
    assert stated == pytest.approx(true_wins(blocker("X", "O")))


@pytest.mark.filterwarnings("error")
def test_a_function_may_accept_several_empty_fields():
    assert wins(lambda board: pick([cell in ("", None, ".", " ") for cell in board])) == WINS


class Learner:
    """It learns from every question, in a table that grows when it is read."""

    def __init__(self):
        self.q = defaultdict(lambda: [0.0] * 9, {str(n): [0.0] for n in range(99)})
        self.rng, self.epsilon, self.history = np.random.default_rng(1), 0.5, []

    def act(self, board, depth=1):
        if self.epsilon and self.rng.random() < self.epsilon:
            return random.choice(free(board))
        self.q["".join(board)][0] += 1
        self.q["1"][0] += 1
        self.history.append(board)
        self.last = centre_first(board) if depth == 2 else free(board)[0]
        return self.last


def test_a_live_learner_is_left_exactly_as_it_was():
    learner = Learner()
    before = copy.deepcopy(vars(learner)), random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    assert wins(learner.act, set={"epsilon": 0, "depth": 2}) == WINS
    assert learner.rng.random() == before[0].pop("rng").random()
    del learner.rng
    assert (vars(learner), random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    ("bot", "flags", "message"),
    [
        (lambda board: "pass", {}, r"returned 'pass', which is no move from 0 to 8"),
        (lambda board: (1, 1), {}, "say how with --moves"),
        (lambda board: True, {}, "returned True"),
        (lambda board: {0: 0.5}, {}, "add up to 0.5"),
        (lambda board: {0: float("nan")}, {}, "a chance of nan"),
        (lambda board: 1 / 0, {}, "ZeroDivisionError"),
        (lambda board, depth: 0, {}, "cannot be called with a board alone"),
        (lambda board: None, {"moves": "written"}, "changed 0 fields"),
        (lambda board: None, {"moves": "new-board"}, "no such board"),
        (Learner(), {}, "such as the method"),
        (Learner().act, {"set": {"epsilom": 0}}, "Did you mean epsilon"),
        (centre_first, {"mark": "X"}, "Did you mean marks"),
        (centre_first, {"board": "lsit"}, "Did you mean list"),
        (centre_first, {"plays": "C"}, "one of the two marks"),
        (centre_first, {"marks": "X,O"}, "both marks and the empty field"),
        (centre_first, {"board": "float-array"}, "needs numbers"),
    ],
    ids=range(16),
)
def test_what_cannot_be_graded_gets_a_message(bot, flags, message):
    with pytest.raises(tttlab.InputError, match=message):
        tttlab.as_policy(bot, **flags)
