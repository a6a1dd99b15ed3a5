import json
import os
import pickle
from collections import defaultdict

import joblib
import numpy as np
import pandas as pd
import pytest
from bot_styles import MOVES, POLICY
from learnt_tables import free, q_learning

import tttlab
from tttlab.bots.reading import Pins, flags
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


def test_marks_that_nothing_shows_are_left_open(read):
    noise = np.random.default_rng(0).random(LEGAL.shape) * LEGAL
    table = {text(board, "120"): row for board, row in zip(BOARDS, noise.tolist(), strict=True)}
    target = read("q.json", table)
    assert [each.reading["plays"] for each in (target, *target.alternatives)] == ["1,2", "2"]
    assert target.reading["basis"] == "inferred"
    assert read("q.json", table, plays="1,2").reading["basis"] == "declared"
    assert (read("q.json", table, plays="1,2").agent.policy.argmax(1) == noise.argmax(1)).all()


def test_boards_in_a_code_of_its_own_are_refused_with_glue_that_works(read, cli, tmp_path):
    def code(board):
        return sum(3**n * cell for n, cell in enumerate(cells(board, 1, -1, 0))) % 3**9

    with pytest.raises(tttlab.InputError, match=r"(?s)no reading.*glue.py") as refusal:
        read("q.npy", coded(code))
    (tmp_path / "glue.py").write_text("""
import joblib
import numpy as np
Q = np.load("q.npy")
def glue(cells, mark):
    return Q[sum(3**n * ("O X".index(cell) - 1) for n, cell in enumerate(cells))].argmax()
""")
    command = str(refusal.value).rpartition(" check ")[2].split()
    graded = json.loads(cli("check", *command, "--json").out)
    assert graded["second"]["win"] == pytest.approx(tttlab.evaluate(POLICY).loc["second", "win"])


def test_values_from_one_players_view_are_played_both_ways_by_the_other(read):
    for_x = {board: [v * (-1) ** rules.turn(board) for v in row] for board, row in ROWS}
    target = read("q.json", for_x)
    assert np.array_equal(target.agent.policy, POLICY)
    assert "wins have the lowest values" in target.warnings[0]
    assert [each.reading["picks"] for each in target.alternatives] == ["highest"]


@pytest.mark.parametrize("fault", [{}, {"wrong_next_board": True}, {"rewards": (-1, 0, 1)}])
@pytest.mark.parametrize(
    ("marks", "starters", "plays"), [("O", "O", "O"), ("O", "XO", "O"), ("XO", "X", "X,O")]
)
def test_a_learners_marks_do_not_depend_on_how_well_it_plays(read, marks, starters, plays, fault):
    target = read("q.json", q_learning(marks, starters, 500, **fault))
    assert {each.reading["plays"] for each in (target, *target.alternatives)} == {plays}
    assert target.reading["picks"] in (None, "highest")


def test_keys_by_column_with_moves_by_row(read):
    table = {b[::3] + b[1::3] + b[2::3]: {m: row[m] for m in free(b)} for b, row in ROWS}
    target = read("q.json", table)
    assert np.array_equal(target.agent.policy, POLICY)
    assert "--board by-columns" in flags(target.reading)
    with pytest.raises(tttlab.InputError, match="no reading"):
        read("q.json", {b[6:] + b[3:6] + b[:3]: {m: row[m] for m in free(b)} for b, row in ROWS})


def test_flags_that_a_policy_table_cannot_mean_are_not_passed_over(read):
    keypad = [(b, "789456123"[move]) for b, move in zip(BOARDS, MOVES, strict=True)]
    target = read("q.csv", lines([("board", "move"), *keypad]), moves="keypad")
    assert np.array_equal(target.agent.policy, POLICY)
    chances = 0.5 * POLICY + 0.5 * LEGAL / LEGAL.sum(axis=1, keepdims=True)
    table = pd.DataFrame(chances, pd.Index(BOARDS, name="board")).add_prefix("p").to_csv()
    assert np.array_equal(read("p.csv", table, picks="highest").agent.policy, POLICY)


def test_a_table_that_has_learnt_nothing_breaks_its_ties_as_told():
    policy = tttlab.as_policy(np.zeros((3**9, 9)), ties="lowest")
    assert np.array_equal(policy, np.eye(9)[LEGAL.argmax(axis=1)])


PERFECT = tttlab.as_policy(tttlab.minimax(ties="lowest"))


@pytest.mark.slow
def test_ties_that_decide_the_verdict_give_no_proof_and_no_game(cli, tmp_path):
    beats_lowest = PERFECT * (PERFECT.argmax(axis=1) != LEGAL.argmax(axis=1))[:, None]
    table = dict(zip(BOARDS, beats_lowest.tolist(), strict=True))
    (tmp_path / "q.json").write_text(json.dumps(table))
    command = ["check", "q.json", "--plays", "X,O", "--require-unbeatable"]
    result = json.loads(cli(*command, "--json", code=1).out)
    (lowest,) = (each for each in result["alternatives"] if each["second"]["unbeatable"])
    assert lowest["second"]["win"] == pytest.approx(254 / 315)
    second = result["second"]
    assert (second["unbeatable"], second["losing_line"], second["mistakes"]) == (False, None, [])
    assert "--ties lowest" in cli(*command, code=1).out
    assert "depends on the reading" in cli(*command, "random", "--out", "all.csv", code=1).out
    assert lowest["flags"] in pd.read_csv(tmp_path / "all.csv").loc[0, "alternatives"]
    assert "(declared)" in cli("check", "q.json", *lowest["flags"].split(), command[-1]).err


def test_rows_that_add_up_to_one_may_be_chances(read, tmp_path):
    chances = 0.9 * PERFECT + 0.1 * LEGAL / LEGAL.sum(axis=1, keepdims=True)
    table = dict(zip(BOARDS, chances.tolist(), strict=True))
    assert np.allclose(read("p.json", table, picks="chances").agent.policy, chances)
    with pytest.warns(UserWarning, match="may mean .*--picks"):
        graded = tttlab.evaluate(table)
    assert graded["loss"].tolist() == [0, 0]
    assert (graded["unbeatable"].tolist(), graded["losing_line"].tolist()) == (
        [False] * 2,
        [None] * 2,
    )


def test_position_values_of_0_1_and_2_are_no_moves(read):
    values = {
        TICTACTOE.after(board, move): int(MINIMAX_VALUES[at, move]) + 1
        for at, board in enumerate(BOARDS)
        for move in free(board)
    }
    assert np.allclose(read("v.json", values).agent.policy, tttlab.minimax().chances)
    winners = {
        b: (2 - rules.turn(b) % 2, 0, 1 + rules.turn(b) % 2)[2 - v] for b, v in values.items()
    }
    with pytest.raises(tttlab.InputError, match="name the winner"):
        read("v.json", winners)
    with pytest.raises(tttlab.InputError, match="none for a game that is won"):
        read("v.json", {b: v for b, v in values.items() if not TICTACTOE.is_over(b)})


def test_nan_is_a_mask_on_a_taken_field_and_refused_on_a_free_one(read):
    masked = np.where(LEGAL, VALUES, np.nan)
    assert np.array_equal(
        read("q.pkl", dict(zip(BOARDS, masked, strict=True))).agent.policy, POLICY
    )
    masked[POSITION["X........"], 5] = np.nan
    with pytest.raises(tttlab.InputError, match=r"NaN for the board \['X', '.', '.'"):
        read("q.pkl", dict(zip(BOARDS, masked, strict=True)))


def test_a_live_defaultdict_has_its_default():
    optimist = defaultdict(lambda: 1.0, {(b, m): m / 10 for b, m, _ in pairs() if m != 4})
    size, expected = len(optimist), [4 if b[4] == "." else free(b)[-1] for b in BOARDS]
    assert tttlab.as_policy(optimist, plays="X,O").argmax(axis=1).tolist() == expected
    assert len(optimist) == size


@pytest.mark.slow
def test_a_csv_of_values_may_be_larger_than_a_policy_table(read):
    table = lines([b, *(f"{value:.150f}" for value in row)] for b, row in ROWS)
    assert len(table) > 6e6
    assert np.array_equal(read("q.csv", table).agent.policy, POLICY)


@pytest.mark.slow
def test_pickles_as_numpy_and_joblib_write_them(read, tmp_path):
    keyed = {tuple(np.array(cells(b, "X", "O", ""))): np.array(row) for b, row in ROWS}
    cube = coded(lambda b: int(text(b, "120"), 3)).reshape(-1, 3, 3)
    turned = cube.transpose(1, 0, 2).copy().transpose(1, 0, 2)
    files = [pickle.dumps(keyed), pickle.dumps(turned, protocol=5)]
    for table in (keyed, cube):
        joblib.dump(table, tmp_path / "made", compress=3)
        files.append((tmp_path / "made").read_bytes())
    for content in files:
        assert np.array_equal(read("q.pkl", content).agent.policy, POLICY)


def test_a_pickled_agent_is_read_by_the_table_that_it_holds(read):
    state = pickle.dumps({"epsilon": 0.1, "q": dict(ROWS)}, protocol=2)[2:-1]
    agent = b"\x80\x02cnowhere\nAgent\n)\x81" + state + b"b."  # its module does not exist
    assert np.array_equal(read("agent.pkl", agent).agent.policy, POLICY)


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


@pytest.mark.parametrize("factory", [os.getpid, list])
def test_a_pickled_defaultdict_is_read_without_calling_its_factory(read, factory):
    assert np.array_equal(read("q.pkl", defaultdict(factory, ROWS)).agent.policy, POLICY)
