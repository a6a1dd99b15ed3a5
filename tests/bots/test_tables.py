import json
import os
import pickle
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from bot_styles import MOVES, POLICY

import tttlab
from tttlab.bots.reading import Pins
from tttlab.exact.search import turns_reached
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.tictactoe import LEGAL, MINIMAX_VALUES, MOVER, POSITION
from tttlab.targets import resolve

BOARDS = tttlab.BOARDS
VALUES = np.where(LEGAL, POLICY * 0.9 - 0.1 - np.arange(9) / 100, 0.0)
ROWS = list(zip(BOARDS, VALUES.tolist(), strict=True))


def cells(board, x, o, empty):
    return [{"X": x, "O": o, ".": empty}[mark] for mark in board]


def own_view(board):
    return cells(board, *((1, 2), (2, 1))[rules.turn(board) % 2], 0)


def text(board, marks="XO "):
    return "".join(cells(board, *marks))


def pairs():
    return [(board, move, row[move]) for board, row in ROWS for move in rules.free_fields(board)]


def coded(code):
    table = np.zeros((3**9, 9))
    table[[code(board) for board in BOARDS]] = VALUES
    return table


def planes(board):
    own = np.array(own_view(board)).reshape(3, 3)
    return np.stack([own == 1, own == 2], axis=-1).astype(np.int8)


def lines(rows, delimiter=","):
    return "\n".join(delimiter.join(map(str, row)) for row in rows)


TABLES = {
    "digits.json": lambda: {text(b, "120"): row for b, row in ROWS},
    "wrapped.json": lambda: {"epsilon": 0.1, "q": {str(cells(b, -1, 1, 0)): r for b, r in ROWS}},
    "by_move.json": lambda: {
        text(b, "xo-"): {str(m + 1): row[m] for m in rules.free_fields(b)} for b, row in ROWS
    },
    "joined.json": lambda: {f"{text(b)}|{move}": value for b, move, value in pairs()},
    "moves.json": lambda: {text(b): divmod(int(m), 3) for b, m in zip(BOARDS, MOVES, strict=True)},
    "pairs.pkl": lambda: defaultdict(
        float,
        {(tuple(cells(b, "O", "X", None)), divmod(m, 3)): np.float64(v) for b, m, v in pairs()},
    ),
    "mover.pkl": lambda: {(text(b), "XO"[rules.turn(b) % 2]): np.array(row) for b, row in ROWS},
    "letters.json": lambda: {text(b, "AB*"): row for b, row in ROWS},
    "marked.json": lambda: {f"{text(b)}|{'XO'[rules.turn(b) % 2]}-{m}": v for b, m, v in pairs()},
    "planes.pkl": lambda: {planes(b).tobytes(): row for b, row in ROWS},
    "printed": lambda: {str(np.array(own_view(b), float)): row for b, row in ROWS},
    "dict.npy": lambda: {tuple(own_view(b)): row for b, row in ROWS},
    "high_first.npy": lambda: coded(lambda b: int(text(b, "120"), 3)),
    "low_first.npy": lambda: coded(lambda b: int(text(b, "201")[::-1], 3)),
    "axes.npy": lambda: coded(lambda b: int(text(b, "120"), 3)).reshape([3] * 9 + [9]),
    "savetxt.csv": lambda: lines(coded(lambda b: int(text(b, "120"), 3)), " "),
    "one_hot.pkl": lambda: {
        text(b): {tuple(int(n == m) for n in range(9)): row[m] for m in rules.free_fields(b)}
        for b, row in ROWS
    },
    "bare.csv": lambda: lines([*cells(b, 1, -1, 0), *row] for b, row in ROWS),
    "long.csv": lambda: lines([("board", "move", "q"), *pairs()]),
    "pandas.csv": lambda: pd.DataFrame(VALUES, [str(tuple(own_view(b))) for b in BOARDS]).to_csv(),
    "indexed.csv": lambda: pd.DataFrame({"state": map(text, BOARDS), "action": MOVES}).to_csv(),
    "german.csv": lambda: (
        "Tabelle\n\n" + lines(([text(b, "120"), *row] for b, row in ROWS), ";").replace(".", ",")
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(name, table, **pins):
        file = tmp_path / name.partition(":")[0]
        if file.suffix == ".npy":
            np.save(file, table)
        elif file.suffix in (".csv", ".json"):
            file.write_text(table if isinstance(table, str) else json.dumps(table))
        else:
            file.write_bytes(table if isinstance(table, bytes) else pickle.dumps(table))
        return resolve(str(tmp_path / name), pins=Pins(**pins))

    return read


@pytest.mark.parametrize("name", TABLES)
def test_one_table_gives_one_policy_however_it_was_saved(read, name):
    target = read(name, TABLES[name]())
    assert (target.seats, target.warnings) == ([0, 1], ())
    assert np.array_equal(target.agent.policy, POLICY)


@pytest.mark.parametrize("view", ["of the mover", "of X"])
def test_values_of_positions_are_played_by_looking_one_move_ahead(read, view):
    table = {
        text(TICTACTOE.after(board, move)): MINIMAX_VALUES[at, move]
        * (-1 if view == "of X" and MOVER[at] else 1)
        for at, board in enumerate(BOARDS)
        for move in rules.free_fields(board)
    }
    assert np.allclose(read("v.json", table).agent.policy, tttlab.minimax().chances)


def test_a_table_with_one_of_each_set_of_symmetric_boards_is_unfolded(read):
    def turned(board):
        grid = np.array(list(board)).reshape(3, 3)
        return ["".join(np.rot90(g, n).ravel()) for g in (grid, grid.T) for n in range(4)]

    values = np.where(LEGAL, MINIMAX_VALUES, 0).tolist()
    table = {board: values[at] for at, board in enumerate(BOARDS) if board == min(turned(board))}
    assert np.allclose(read("q.json", table).agent.policy, tttlab.minimax().chances)


def test_gaps_and_ties_are_counted_and_what_was_assumed_is_said(read):
    table = {BOARDS[at]: VALUES[at].tolist() for at in turns_reached(TICTACTOE, POLICY, 0)}
    del table["O...X...."]
    table[".O..X...."] = [1, 0, 1, 0, 0, 0, 0, 0, 0]
    target = read("q.json", table)
    assert target.seats == [0]
    assert np.allclose(target.agent.policy[POSITION["O...X...."]], LEGAL[POSITION["O...X...."]] / 7)
    assert "lacks" in target.warnings[0]
    assert "at random" in target.warnings[0]
    assert "tie in 1 position," in target.warnings[1]
    assert read("q.json", table, ties="highest").agent.policy[POSITION[".O..X...."], 2] == 1


def test_a_table_that_shows_no_skill_is_asked_about(read):
    noise = np.random.default_rng(0).random(LEGAL.shape) * LEGAL
    table = {text(board, "120"): row for board, row in zip(BOARDS, noise.tolist(), strict=True)}
    with pytest.raises(tttlab.InputError, match=r"(?s)several ways.*--plays 1 .*--plays 2 "):
        read("q.json", table)
    assert (read("q.json", table, plays="1,2").agent.policy.argmax(1) == noise.argmax(1)).all()


def test_boards_in_a_code_of_its_own_are_refused_with_glue_that_works(read, cli, tmp_path):
    def code(board):
        return sum(3**n * cell for n, cell in enumerate(cells(board, 1, -1, 0))) % 3**9

    with pytest.raises(tttlab.InputError, match=r"(?s)no reading.*glue.py") as refusal:
        read("q.npy", coded(code))
    (tmp_path / "glue.py").write_text("""
import numpy as np
Q = np.load("q.npy")
def glue(cells, mark):
    return Q[sum(3**n * ("O X".index(cell) - 1) for n, cell in enumerate(cells))].argmax()
""")
    command = str(refusal.value).rpartition(" check ")[2].split()
    graded = json.loads(cli("check", *command, "--json").out)
    assert graded["second"]["win"] == pytest.approx(tttlab.evaluate(POLICY).loc["second", "win"])


def test_a_seat_in_which_the_values_are_the_other_players_is_left_out(read):
    for_x = {board: [v * (-1) ** rules.turn(board) for v in row] for board, row in ROWS}
    target = read("q.json", for_x)
    assert target.seats == [0]
    assert "add --seats second" in target.warnings[0]
    assert read("q.json", for_x, seats="second").seats == [1]


def test_one_of_several_tables_needs_its_name(read):
    both = {"good": dict(ROWS), "bad": {board: [-v for v in row] for board, row in ROWS}}
    with pytest.raises(tttlab.InputError, match=r"several tables.*good, bad"):
        read("q.pkl", both)
    assert np.array_equal(read("q.pkl:good", both).agent.policy, POLICY)


@pytest.mark.parametrize("name", ["q.pkl", "q.npy"])
def test_a_pickle_is_never_run(read, tmp_path, name):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(tttlab.InputError, match=r"holds \w+.mkdir"):
        read(name, {"X........": Trap()})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("q.json", "{", "not valid JSON"),
        ("q.json", {"name": "x"}, "'name' is no board"),
        ("q.json", {}, "no reading"),
        ("q.json", {"X........": [1, 2, 3]}, "not a value for each of the nine"),
        ("q.json", {"X........": ["a"] * 9}, "'a' is no number"),
        ("q.json", [1, 2], "not all of one kind"),
        ("q.csv", "100000000,4\n100000000,5", "two things about the board"),
        ("q.npy", np.zeros((5478, 9)), "does not say which board a row is"),
        ("q.pkl", pickle.dumps(dict(ROWS))[:999], "is damaged"),
    ],
    ids=range(9),
)
def test_a_bad_table_gets_a_message(read, name, table, message):
    with pytest.raises(tttlab.InputError, match=message):
        read(name, table)


def test_columns_go_by_their_names_and_remarks_are_skipped(read):
    table = pd.DataFrame(VALUES, columns=[f"q{n}" for n in range(9)])
    table = table.assign(state=[text(board, "120") for board in BOARDS], note="seen twice")
    saved = "My table,,,,,,,,,,\n" + table[table.columns[::-1]].to_csv(index=False)
    assert np.array_equal(read("q.csv", saved).agent.policy, POLICY)
