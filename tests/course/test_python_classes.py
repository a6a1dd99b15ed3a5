import random
import textwrap

import numpy as np
import pandas as pd
import pytest
from support import after, runs_in, untimed

import tttlab
from tttlab.agents.fixed import fixed
from tttlab.agents.interface import Clock
from tttlab.course.adapter import PythonAgent
from tttlab.course.tictactoe import LEGAL
from tttlab.game.rules import TICTACTOE
from tttlab.training.plan import Plan
from tttlab.training.replicate import Replicate

COURSE = tttlab.Rewards(win=2, draw=1, loss=-2)
LOWEST_FREE = fixed(TICTACTOE, np.eye(9)[LEGAL.argmax(axis=1)])


@pytest.fixture
def player(tmp_path):
    def load(code, **settings):
        (tmp_path / "mine.py").write_text(textwrap.dedent(code))
        return tttlab.python(source=f"{tmp_path / 'mine.py'}:P", **{"samples": 2} | settings)

    return load


def played(entrant, opponent, episodes, **plan):
    from tttlab.training.checkpoints import play_segment

    replicate = Replicate(entrant, opponent, Plan(episodes=episodes, rewards=COURSE, **plan), 0)
    play_segment(*replicate.arguments(np.array([episodes]), np.empty((0, 0))))
    return replicate.agent


DIARY = """
    class P:
        def __init__(self, symbol, moves):
            self.symbol, self.moves, self.heard = symbol, list(moves), []
        def field(self, board):
            self.heard.append("".join(board))
            board[:] = "X" * 9  # must not reach the game
            return self.moves.pop(0)
        def reward(self, r, board):
            self.heard.append((r, "".join(board)))
"""


@pytest.mark.parametrize("told", [False, True])
def test_the_protocol_is_the_courses_and_the_symbol_stays(player, told):
    entrant = player(DIARY, args={"moves": [3, "4", 5.0, 8, 7]}, tell_result=told)
    won = [
        "         ",
        (0, "   X     "),
        "O  X     ",
        (0, "O  XX    "),
        "OO XX    ",
        (2, "OO XXX   "),
    ]
    lost = ["O        ", (0, "O       X"), "OO      X", (0, "OO     XX")]
    assert played(entrant, LOWEST_FREE, 2)._player.heard == won + lost + [(-2, "OOO    XX")] * told


@pytest.mark.parametrize("answer", [None, "four", -1, 9, float("nan"), float("inf"), (1, 1), 0])
def test_what_is_no_free_field_is_an_invalid_move(player, answer):
    agent = played(player(DIARY, args={"moves": [answer]}), LOWEST_FREE, 1, seat="second")
    assert agent._player.heard == ["O        ", (-10, "O        ")]


def test_a_class_that_names_no_field_is_graded_as_always_invalid(player):
    entrant = player("class P:\n def __init__(self, symbol): pass\n def field(self, board): pass")
    last = tttlab.train(entrant, episodes=4, checkpoints=[]).iloc[-1]
    assert last[
        ["invalid_rate", "exact/first/invalid", "exact/second/invalid"]
    ].tolist() == pytest.approx([1, 1, 1])


# It keeps what it learns in every place that a student might, and changes all of it in `field`.
RESTLESS = """
    import random
    from collections import defaultdict
    import numpy as np

    rng = np.random.default_rng()
    SEEN = defaultdict(int)
    calls = 0

    class P:
        shared = [[0] for _ in range(40)]
        def __init__(self, symbol):
            self.q, self.last, self.epsilon = defaultdict(lambda: np.zeros(9)), None, 0.3
        def field(self, board, draw=rng):
            global calls
            calls += 1
            key = "".join(board)
            SEEN[key] += 1
            self.shared[0][0] += 1
            free = [n for n in range(9) if board[n] == " "]
            if self.last:
                self.q[self.last[0]][self.last[1]] += 1
            history = calls + SEEN[key] + self.shared[0][0] + int(self.q[key].sum())
            move = free[history % len(free)]
            if (draw.random() + random.random() + np.random.rand()) / 3 < self.epsilon:
                move = random.choice(free)
            self.q[key][move] += 1
            self.last = key, move
            return move
"""


def test_evaluation_never_changes_training_and_a_seed_decides_it(player):
    entrant = player(RESTLESS)
    alone = tttlab.train(entrant, episodes=300, checkpoints=[], seed=1)
    random.random()
    among = tttlab.train(entrant, episodes=300, checkpoints=[100], seeds=2)
    pd.testing.assert_series_equal(
        untimed(alone).iloc[-1], untimed(among).iloc[-1], check_names=False
    )
    assert among["win_rate"].iloc[1] != among["win_rate"].iloc[-1]


def test_each_question_goes_to_a_copy_that_no_other_question_has_changed(player):
    entrant = player(RESTLESS, eval_attrs={"epsilon": 0}, samples=3)
    agent = played(entrant, tttlab.random(), 300)
    agent.policy(policy := np.empty(LEGAL.shape))
    assert agent.estimated == [True]  # it draws, though that changes no move
    for position in (after(), after(4), after(0, 1, 2), after(8, 7, 6, 5)):
        twin = played(entrant, tttlab.random(), 300)  # the same training, asked once and directly
        assert isinstance(twin, PythonAgent)
        twin._player.epsilon = 0
        assert policy[position, twin.act(position, Clock(0, 1), None)] == 1


PERFECT = """
    import random, tttlab
    MOVES = {b: tuple(p.nonzero()[0]) for b, p in zip(tttlab.BOARDS, tttlab.minimax().chances)}
    class P(tttlab.Player):
        vary = True
        def field(self, board):
            first = board.count(" ") % 2 == 1
            marks = "XO." if first else "OX."
            moves = MOVES["".join(board).translate(str.maketrans("XO ", marks))]
            return random.choice(moves) if self.vary else moves[0]
"""


@pytest.mark.slow
def test_a_policy_from_varying_answers_is_an_estimate_and_never_proven(lab, cli):
    (lab / "mine.py").write_text(textwrap.dedent(PERFECT))
    job = ("agent=python", "agent.source=mine.py:P", "episodes=10", "agent.samples=2")
    assert "estimate, first" in cli(*job).out
    assert "proves nothing" in cli("check", "latest", "--require-unbeatable", code=1).out
    assert "(estimated)" in cli("report").out
    assert "estimate" in cli("play", "latest").out
    cli(*job, "agent.eval_attrs.vary=false")
    cli("check", "latest", "--require-unbeatable")

    varying, steady = runs_in(lab)
    assert (varying.metrics["exact/estimated"], varying.metrics["exact/unbeatable"]) == (1, 0)
    assert "is an estimate" in (varying.artifacts / "explorer.html").read_text()
    assert (steady.metrics["exact/estimated"], steady.metrics["exact/unbeatable"]) == (0, 1)
    assert steady.metrics["exact/second/win"] == pytest.approx(254 / 315)
    assert steady.params["rewards.draw"] == "1.0"


def test_an_exception_shows_the_users_frames_and_keeps_the_curves(lab, cli):
    code = """class P:
    def __init__(self, symbol): self.moves = 0
    def field(self, board): return board.index(" ")
    def reward(self, r, board):
        self.moves += 1
        return 1 / (500 - self.moves)
"""
    (lab / "mine.py").write_text(code)
    shown = cli(
        "opponent=python",
        "opponent.source=mine.py:P",
        "opponent.samples=2",
        "checkpoints=[20]",
        code=1,
    ).err
    assert 'mine.py", line 6, in reward' in shown
    assert "ZeroDivisionError" in shown
    assert "P.reward(" in shown
    assert "', '" in shown  # the board
    assert "adapter.py" not in shown
    assert "overrides" not in shown  # Hydra would list them, with any password
    (run,) = runs_in(lab)
    assert (run.status, run.curves["episode"].tolist()) == ("FAILED", [20])
    assert (run.artifacts / "source/opponent/mine.py").read_text() == code


@pytest.mark.parametrize(
    ("code", "settings", "message"),
    [
        ("class Q: pass", {}, "has no P"),
        ("class P: pass", {}, "needs a method field"),
        ("class P(:", {}, "SyntaxError"),
        ("input('Which field? ')", {}, "__main__"),
        (DIARY, {}, "agent.args.NAME"),
        (DIARY, {"args": {"move": 1}}, "unexpected keyword argument 'move'"),
        (RESTLESS, {"eval_attrs": {"epsilom": 0}}, "Did you mean epsilon"),
    ],
)
def test_a_class_that_cannot_run_is_refused(player, code, settings, message):
    with pytest.raises(tttlab.InputError, match=message):
        player(code, **settings)


def test_a_game_has_one_list_as_in_the_course_and_a_class_that_keeps_it_is_warned(player):
    code = """
        class P:
            def __init__(self, symbol): self.kept = []
            def field(self, board):
                self.kept.append(board)
                return 8 - len(self.kept) % 2
    """
    entrant = player(code)
    kept = played(entrant, LOWEST_FREE, 2, seat="second")._player.kept
    assert ["".join(board) for board in kept] == ["OOO    XX"] * 4
    assert kept[0] is kept[1] is not kept[2]
    no_reward, keeps = entrant.doubts()
    assert ("no method reward" in no_reward, "keep a copy" in keeps) == (True, True)
    assert "returned None" in player(DIARY, args={"moves": [None]}).doubts()[0]
    assert tttlab.python(source="tttlab.course_examples:NextTurn").doubts() == []


def test_the_board_has_the_courses_interface(capsys):
    board = tttlab.Board("a", "b")
    statuses = [board.take(move) for move in (0, 0, "3", None, 1, 4, 2, 8)]
    assert statuses == [0, 1, 0, 1, 0, 0, 2, 1]
    assert (board.game_over, board.next_player) == (True, 1)
    board.render()
    assert capsys.readouterr().out.splitlines()[:4] == [
        "+---+---+---+",
        "| a | a | a |",
        "+---+---+---+",
        "| b | b |   |",
    ]
    drawn = tttlab.Board()
    assert [drawn.take(move) for move in (4, 0, 8, 2, 1, 7, 6, 3, 5)][-1] == tttlab.Board.DRAW
