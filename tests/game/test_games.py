"""Games other than tic-tac-toe, against known values, OpenSpiel and brute force."""

import pickle
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tttlab
from tttlab.exact.ceilings import ceilings
from tttlab.exact.mistakes import losing_turn, mistakes
from tttlab.exact.outcomes import GRADES, chances, grade, new_reach
from tttlab.exact.search import losing_line, refutation
from tttlab.game.fieldsets import chance, pick, random_policy
from tttlab.game.naming import as_game
from tttlab.game.rules import MARKS_GAMES, Rules
from tttlab.game.solver import seat_value
from tttlab.game.symmetry import move_classes, position_classes
from tttlab.game.tables import ALL, DRAW, LOSS, WIN, legal, tables_of

slow = pytest.mark.slow
RESULTS = {WIN: 1, DRAW: 0, LOSS: -1}


# From a separate enumeration: positions, open ones and the value; then in percent the first seat's
# wins and draws in random play, and both ceilings.
@pytest.mark.parametrize(
    ("name", "counts", "shares"),
    [
        ("misere", (5478, 4520, 0), (28.8095, 12.6984, 90.1042, 99.8942)),
        ("nim", (752, 750, -1), (50, 0, 99.9999, 100)),
        ("hex", (5514, 4520, 1), (66.6667, 0, 100, 97.7778)),
        ("dots_and_boxes", (5547, 5531, 1), (42.0491, 15.8865, 100, 95.3479)),
        ("connect_three", (41_750, 23_930, 1), (62.3237, 0.4168, 100, 98.2639)),
        *(
            pytest.param(*row, marks=slow)
            for row in [
                ("three_by_four", (111_973, 79_563, 1), (58.7090, 3.0303, 100, 98.8281)),
                ("hex(rows=3,columns=4)", (126_003, 101_243, 1), (69.9134, 0, 100, 96.7014)),
                ("3x4_line3_misere", (111_973, 79_563, -1), (38.2607, 3.0303, 99.8557, 100)),
                ("4x4_line4_gravity", (161_029, 134_289, 0), (28.0788, 48.3309, 95.7682, 96.6887)),
                ("connect_four", (3_945_711, 3_100_379, 0), (42.4053, 24.5834, 99.7583, 99.9605)),
                ("four_by_four", (9_722_011, 9_062_619, 0), (31.6590, 41.6162, 99.3842, 97.7875)),
            ]
        ),
    ],
)
def test_known_values(name, counts, shares):
    game = as_game(name)
    assert (tables_of(game).forfeit, tables_of(game).open, seat_value(game, 0)) == counts
    at_random = chances(game, random_policy(game), None, 0)
    found = [at_random["win"], at_random["draw"], *(ceilings(game, s).most_wins for s in (0, 1))]
    assert [100 * share for share in found] == pytest.approx(shares, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("tictactoe", "tic_tac_toe"),
        ("misere", "misere(game=tic_tac_toe())"),
        pytest.param("three_by_four", "mnk(m=4,n=3,k=3)", marks=slow),
        pytest.param("connect_three", "connect_four(rows=4,columns=4,x_in_row=3)", marks=slow),
        pytest.param("4x4_line4_gravity", "connect_four(rows=4,columns=4)", marks=slow),
    ],
)
def test_openspiel_agrees_in_every_position(name, theirs):
    pyspiel = pytest.importorskip("pyspiel")
    game = as_game(name)
    ours, boards, masks = tables_of(game), game.texts(ALL), legal(game)
    seen, pending = {0}, [(pyspiel.load_game(theirs).new_initial_state(), 0)]
    while pending:
        state, position = pending.pop()
        assert state.is_terminal() == (position >= ours.open)
        if state.is_terminal():
            assert [RESULTS[each] for each in ours.outcome[position]] == state.returns()
            continue
        assert state.current_player() == ours.mover[position]
        assert state.legal_actions() == np.flatnonzero(masks[position]).tolist()
        for move in state.legal_actions():
            child, following = state.child(move), int(ours.successor[position, move])
            assert str(child).replace("\n", "").upper() == boards[following]
            if following not in seen:
                seen.add(following)
                pending.append((child, following))
    assert len(seen) == ours.forfeit


@st.composite
def tiny_games(draw):
    rows, columns = draw(st.sampled_from([(1, 1), (1, 5), (5, 1), (2, 2), (2, 3), (3, 2), (2, 4)]))
    line = draw(st.integers(1, max(rows, columns)))
    return Rules(rows, columns, line, draw(st.booleans()), draw(st.booleans()))


class BruteForce:
    """The rules once more, with none of tttlab's."""

    def __init__(self, game):
        self.game, self.start = game, "." * game.rows * game.columns

    def children(self, board):
        """By move."""
        mark, found = "XO"[board.count("X") > board.count("O")], {}
        for field in (field for field, cell in enumerate(board) if cell == "."):
            move = field % self.game.columns if self.game.gravity else field
            found[move] = board[:field] + mark + board[field + 1 :]  # the lowest comes last
        return found

    def result(self, board):
        """For X, or None while the game goes on."""
        grid = np.array(list(board)).reshape(self.game.rows, -1)
        slants = [each.diagonal(n) for each, n in product((grid, grid[::-1]), range(-5, 6))]
        texts = " ".join("".join(cells) for cells in (*grid, *grid.T, *slants))
        for mark, result in (("X", 1), ("O", -1)):
            if mark * self.game.line in texts:
                return -result if self.game.misere else result
        return None if "." in board else 0

    def solved(self, own_turn, other_turn, seat):
        """The worth for `seat` of each board, where these two combine the worths by move."""

        @cache
        def worth(board):
            if (result := self.result(board)) is not None:
                seen[board] = -result if seat else result
            else:
                mover = board.count("X") - board.count("O")
                by_move = {move: worth(child) for move, child in self.children(board).items()}
                seen[board] = (own_turn if mover == seat else other_turn)(board, by_move)
            return seen[board]

        seen = {}
        worth(self.start)
        return seen


def best(_, by_move):
    return max(by_move.values())


def worst(_, by_move):
    return min(by_move.values())


def mean(_, by_move):
    return np.mean(list(by_move.values()))


@slow
@settings(max_examples=40)
@given(tiny_games())
def test_the_tables_agree_with_brute_force(game):
    ours, brute = tables_of(game), BruteForce(game)
    worths = brute.solved(best, worst, 0)
    assert dict(zip(game.texts(ALL), ours.worth.tolist(), strict=False)) == worths
    for board in worths:
        position, result = game.position_of(board), brute.result(board)
        assert game.text(position) == board
        assert (position >= ours.open) == (result is not None)
        if result is None:
            moves = np.flatnonzero(game.masks[position]).tolist()
            by_table = {move: game.text(ours.successor[position, move]) for move in moves}
            assert by_table == brute.children(board)


@slow
@settings(max_examples=40)
@given(tiny_games(), st.sampled_from([0, 0.02, 1]))
def test_the_grades_agree_with_brute_force(game, share_of_slips):
    policy = tttlab.minimax(game=game).chances.copy()
    slips = np.random.default_rng(0).random(len(policy)) < share_of_slips
    policy[slips] = random_policy(game)[slips]
    rows, brute = dict(zip(game.boards, policy, strict=True)), BruteForce(game)

    def played(board, by_move):
        return sum(rows[board][move] * worth for move, worth in by_move.items())

    def unlucky(board, by_move):
        return min(worth for move, worth in by_move.items() if rows[board][move])

    def at_start(own_turn, other_turn):
        return [brute.solved(own_turn, other_turn, seat)[brute.start] for seat in (0, 1)]

    grade(tables_of(game), policy, new_reach(game), out := np.empty(len(GRADES)))
    graded = dict(zip(GRADES, out, strict=True))
    margins = [graded[f"{seat}/win"] - graded[f"{seat}/loss"] for seat in ("first", "second")]
    assert margins == pytest.approx(at_start(played, mean))
    assert graded["exploitability"] == pytest.approx(-np.mean(at_start(played, worst)))
    assert [ceilings(game, s).wins_minus_losses for s in (0, 1)] == pytest.approx(
        at_start(best, mean)
    )
    values, sure = at_start(best, worst), at_start(unlucky, worst)
    assert (graded["optimal"], graded["unbeatable"]) == (sure == values, min(sure) >= 0)
    for seat in (0, 1):
        assert (refutation(game, policy, seat) is None) == (sure[seat] == values[seat])
        assert (losing_line(game, policy, seat) is None) == (sure[seat] >= 0)


@settings(max_examples=15)
@given(tiny_games())
def test_boards_are_alike_exactly_if_one_is_the_other_turned_or_mirrored(game):
    def least(board):
        grid = np.array(list(board)).reshape(game.rows, -1)
        images = [grid, grid[:, ::-1]]
        if not game.gravity:
            images += [each[::-1] for each in images]
            images += [each.T for each in images if game.rows == game.columns]
        return min("".join(each.flat) for each in images)

    classes = position_classes(game)
    assert game.texts(classes) == [least(board) for board in game.texts(ALL)]
    masks = legal(game)
    made = classes[tables_of(game).successor[:, :-1][masks]]
    labels = move_classes(game)[masks]
    assert len(set(zip(labels, made, strict=True))) == len(set(labels))


def test_a_board_that_cannot_occur_has_no_position():
    floating, doubled = "X" + "." * 15, "." * 14 + "XX"
    for board in (floating, doubled, "." * 9, "." * 15 + "?"):
        assert MARKS_GAMES["connect_three"].position_of(board) is None


def test_observations_show_the_mover_its_own_marks_first():
    game = Rules(2, 3, 3, gravity=True)
    position = game.boards.index("O..X.X")
    assert game.observations[position].transpose(2, 0, 1).tolist() == [
        [[1, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [1, 0, 1]],
    ]
    assert game.masks[position].tolist() == [False, True, True]


@pytest.mark.parametrize(
    "moves", [(0, 8), (8, 9), (9, 15), (1, 4, 8, 9, 12, 15), (3, 20, 41, 62, 63)]
)
def test_a_pick_is_uniform_over_all_moves(moves):
    fields, rng = sum(1 << move for move in moves), np.random.default_rng(0)
    counts = Counter(pick(fields, rng) for _ in range(3000))
    for move in range(64):
        assert chance(fields, move) == (move in moves) / len(moves)
        assert counts[move] / 3000 == pytest.approx(
            chance(fields, move), abs=0.04 * (move in moves)
        )


@pytest.mark.parametrize(
    ("name", "before", "move", "kind"),
    [
        ("misere", (4, 0, 8, 2, 6), 1, "completed a line"),
        ("misere", (), 0, "allowed forced loss"),
        ("connect_three", (0, 3, 0, 3), 1, "missed win"),
        ("connect_three", (0, 1, 0), 3, None),  # all is lost already
        ("3x4_line4_gravity", (0, 0, 1, 1, 2), 2, "missed block"),
        ("3x4_line4_gravity", (0, 0, 0), 0, "full column"),
        ("3x4_line4_gravity", (0, 0, 1, 1, 0, 2, 1, 2), 3, "opened a line"),
    ],
)
def test_mistakes_are_named_by_the_games_own_rules(name, before, move, kind):
    game, position = as_game(name), 0
    policy = tttlab.minimax(game=game, ties="lowest").chances.copy()
    for earlier in before:
        policy[position] = np.eye(game.moves)[earlier]
        position = tables_of(game).successor[position, earlier]
    policy[position] = np.eye(game.moves)[move]
    found = mistakes(game, policy, len(before) % 2).costliest
    assert {each.position: each.kind for each in found}.get(position) == kind
    assert mistakes(game, policy, len(before) % 2, most=1) == (len(found), found[:1])


def test_the_losing_move_of_a_won_game_is_the_one_that_gave_up_the_win():
    game = Rules(1, 4, 2)  # only an inner field wins
    assert losing_turn(game, [0, 1, 3, 2], 0) == 0


def test_every_game_has_a_name_that_gives_it_back():
    assert Rules(2, 5, 3, misere=True).name == "2x5_line3_misere"
    for game in (*MARKS_GAMES.values(), Rules(2, 5, 3, True, True)):
        assert as_game(game.name) == game == pickle.loads(pickle.dumps(game))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((6, 7, 4, True), "6x7_line4_gravity has 42 fields.* 10,000,000 positions"),
        ((3, 3, 4), "no such line fits"),
        ((0,), "game.rows must be a whole number"),
        ((3, 3, 3, "yes"), "game.gravity must be true or false"),
        pytest.param((5, 6, 4, True), "has more than .* positions", marks=slow),
    ],
)
def test_rules_that_cannot_be_played_are_refused(arguments, message):
    with pytest.raises(tttlab.InputError, match=message):
        tttlab.random(game=Rules(*arguments))
