import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import random_policy

import tttlab
from tttlab.course.tictactoe import ALL_BOARDS
from tttlab.exact.search import turns_reached
from tttlab.formats.policy_csv import policy_csv, read_policy
from tttlab.game.rules import TICTACTOE

POLICY = random_policy(0)
PLAIN = policy_csv(TICTACTOE, POLICY)
PERFECT = tttlab.minimax(ties="lowest").chances
MOVES = "board,move\n" + "".join(
    f"{ALL_BOARDS[at]},{PERFECT[at].argmax()}\n" for at in turns_reached(TICTACTOE, PERFECT, 0)
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "bot.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_policy(TICTACTOE, tmp_path / "bot.csv")[:2]

    return read


def with_boards(change, text=PLAIN):
    return re.sub(r"(?m)^[XO.]{9}", lambda board: change(board[0]), text)


def by_row(change):
    return "\n".join(change(line.split(",")) for line in PLAIN.splitlines())


SAVED_AS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": re.sub(r"(\d)\.(\d)", r"\1,\2", PLAIN.replace(",", ";")),
    "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": PLAIN.replace("\n", "\r"),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 unmarked": PLAIN.encode("utf-16-be"),
    "lower case": PLAIN.lower(),
    "upper case": PLAIN.upper(),
    "dashes": with_boards(lambda board: board.replace(".", "-")),
    "underscores": with_boards(lambda board: board.replace(".", "_")),
    "spaces": with_boards(lambda board: board.replace(".", " ")),
    "spaces after commas": with_boards(lambda board: board.replace(".", " ")).replace(",", ", "),
    "columns reversed": by_row(lambda cells: ",".join(cells[::-1])),
    "quoted": by_row(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
    "extra column": by_row(lambda cells: ",".join(["note", *cells, ""])),
    "blank rows": PLAIN.replace("\n", "\n,,,\n\n"),
    "title": ("Größe, of my board\n\n" + PLAIN).encode("cp1252"),
    "twice over": PLAIN + PLAIN,
    "zeros left blank": re.sub(r",0\.0(?=[,\n])", ",", PLAIN),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    policy, seats = read(SAVED_AS[way])
    assert np.abs(policy - POLICY).max() < 1e-12
    assert seats == [0, 1]


def test_rounded_probabilities_are_renormalised(read):
    policy, _ = read(policy_csv(TICTACTOE, POLICY.round(2)).replace(",off_board", ",ignored"))
    assert np.allclose(policy.sum(axis=1), 1)
    assert np.abs(policy - POLICY).max() < 0.02


def test_a_table_needs_only_what_its_own_play_reaches_in_one_seat(read):
    policy, seats = read(MOVES)
    assert seats == [0]
    assert policy[0, 0] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("board,move\n", "no row"),
        ("board,move,move\n", "two columns named move"),
        (MOVES + "XXX......,3", r"row \d+: board XXX...... cannot occur"),
        (MOVES + "XO,3", "'XO' is no board"),
        (MOVES + ".........,4", "has other moves in row 2"),
        (MOVES + "X........,9", "from 0 to 8, not '9'"),
        (MOVES + "X........,1,5", "more cells"),
        (re.sub(r"XO\.{7},\d\n", "", MOVES), r"no row for board XO\.{7}"),
        *(
            (PLAIN + f"X........,0,{bad},0,0,0,0,0,0,0", "row 4522: p1 must be a probability")
            for bad in ("nan", "-0.1", "1.5", "half", "inf", "1/0")
        ),
        (PLAIN + "X........,0,0.5,0.4,0,0,0,0,0,0", "add up to 0.9"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        ("x" * 5_000_001, "limit of 5 MB"),
        ("board,move\n" + "x" * 200_000, "cannot be read as a table"),
    ],
    ids=range(19),
)
def test_a_bad_table_gets_a_message_with_the_row_or_the_board(read, content, message):
    with pytest.raises(tttlab.InputError, match=message):
        read(content)


def test_naming_no_field_on_the_empty_board_survives_a_round_trip(read):
    policy = PERFECT.copy()
    policy[0] *= 0.75
    assert tttlab.evaluate(read(policy_csv(TICTACTOE, policy))[0]).loc["first", "invalid"] == 0.25


@given(st.integers(0, len(MOVES)), st.text(max_size=5))
def test_no_damage_gives_anything_but_a_policy_or_a_message(tmp_path_factory, place, junk):
    file = tmp_path_factory.getbasetemp() / "damaged.csv"
    file.write_text(MOVES[:place] + junk + MOVES[place + 1 :], encoding="utf-8")
    try:
        policy = read_policy(TICTACTOE, file).policy
    except tttlab.InputError as error:
        message = str(error)
    else:
        assert set(policy.sum(axis=1)) <= {0, 1}
        return
    assert "damaged.csv" in message


def test_the_word_board_in_a_spare_cell_drops_no_row(read):
    noted = MOVES.replace("\n", ",Board\n").replace("board,move,Board", "board,move,note")
    assert np.array_equal(read(noted)[0], read(MOVES)[0])


def test_forced_moves_need_no_row_and_counting_from_one_is_named(read):
    rows = [row.split(",") for row in MOVES.split()[1:] if row[:9].count(".") > 1]
    from_one = "board,move\n" + "".join(f"{board},{int(move) + 1}\n" for board, move in rows)
    reached = list(turns_reached(TICTACTOE, PERFECT, 0))
    from_zero = "board,move\n" + "".join(f"{board},{move}\n" for board, move in rows)
    assert np.array_equal(read(from_zero)[0][reached], PERFECT[reached])
    with pytest.raises(tttlab.InputError, match="seems to count its moves from 1"):
        read(from_one)


def test_moves_that_are_legal_counted_either_way_count_from_zero(tmp_path):
    # It fills the last column, and never needs the first.
    game, file = tttlab.Rules(4, 4, 2, gravity=True), tmp_path / "right.csv"
    moves = game.moves - 1 - game.masks[:, ::-1].argmax(axis=1)
    rows = "".join(f"{board},{move}\n" for board, move in zip(game.boards, moves, strict=True))
    file.write_text(f"```\nboard,move\n{rows}```\n")
    assert 0 not in moves
    assert (tttlab.as_policy(file, game=game).argmax(axis=1) == moves).all()


def test_a_gap_in_one_seat_leaves_the_other(read):
    assert read(MOVES + "X........,4")[1] == [0]
