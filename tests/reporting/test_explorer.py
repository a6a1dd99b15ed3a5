import numpy as np
import pytest
from support import after, board_after, random_policy

import tttlab
from tttlab.course.tictactoe import LEGAL, RANDOM_POLICY
from tttlab.exact.mistakes import losing_turn
from tttlab.exact.search import losing_line, refutation
from tttlab.game.fieldsets import random_policy as uniform_policy
from tttlab.game.rules import MARKS_GAMES, TICTACTOE, Rules
from tttlab.game.solver import minimax_values
from tttlab.reporting.explorer import explorer_page, has_page
from tttlab.training.snapshot import Snapshot


def test_the_page_stays_under_200_kb_with_any_agent():
    values = np.random.default_rng(0).normal(size=LEGAL.shape)
    assert (
        len(explorer_page(Snapshot(TICTACTOE, random_policy(1), values), "x" * 200).encode())
        < 200_000
    )


class Explorer:
    def __init__(self, page):
        self.page = page

    def open(self, policy, title="agent", game=TICTACTOE, **kept):
        self.page.goto("about:blank")
        self.page.set_content(explorer_page(Snapshot(game, policy, **kept), title))
        self.page.wait_for_function("window.explorer")

    def field(self, number):
        return self.page.locator(f"[data-field='{number}']")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(str(key))

    @property
    def refutations(self):
        return [each and each["moves"] for each in self.page.evaluate("explorer.refutations")]

    def chances(self, positions):
        return np.array(self.page.evaluate("all => all.map(explorer.chances)", list(positions)))

    @property
    def board(self):
        texts = self.page.locator("#board b").all_inner_texts()
        return "".join(text if text in ("X", "O") else "." for text in texts)

    @property
    def status(self):
        return self.page.get_by_role("status").inner_text()


@pytest.fixture
def explorer(page):
    yield Explorer(page)
    assert page.errors == []


@pytest.fixture
def flawed():
    """Perfect but for one mistake: it answers the centre with an edge."""
    policy = tttlab.minimax(ties="lowest").chances.copy()
    policy[after(4)] = np.eye(9)[1]
    return policy


@pytest.mark.slow
def test_a_visitor_plays_at_once_and_the_agent_answers(explorer, page, flawed):
    explorer.open(flawed, "</script><b>größe")
    assert page.locator("h1").inner_text() == "</script><b>größe"
    explorer.field(4).click()
    assert explorer.board == ".O..X...."
    assert explorer.status == "The agent took field 1. Your move (X)."
    explorer.press("ArrowLeft", "Enter")
    assert explorer.board[3] == "X"
    assert explorer.board.count("O") == 2
    page.get_by_text("Undo", exact=True).click()
    assert explorer.board == ".O..X...."

    explorer.press("u", *losing_line(TICTACTOE, flawed, 1)[::2])
    assert explorer.status == "You win."
    page.get_by_text("Play second").click()
    explorer.press("u")
    assert explorer.board == "X........"


@pytest.mark.slow
def test_stepping_shows_its_thinking_and_takes_no_click_for_its_move(explorer, page, flawed):
    values = np.where(LEGAL, np.arange(9) / 10 + np.arange(len(LEGAL))[:, None] % 5, -np.inf)
    explorer.open(flawed, values=values)
    page.get_by_label("Step by step").check()
    explorer.field(4).click()
    shown = explorer.field(1).inner_text().split()
    assert shown == ["100%", "value", f"{values[after(4), 1]:g}", "loses"]
    assert explorer.field(0).inner_text().split()[::3] == ["0%", "draws"]

    explorer.field(0).click(force=True)
    explorer.press(2)
    assert explorer.board == "....X...."
    explorer.press("a")
    assert explorer.board == ".O..X...."
    explorer.press("u")
    assert explorer.board == "....X...."
    explorer.press("s")
    assert explorer.board == ".O..X...."


@pytest.mark.slow
def test_no_mashing_of_controls_beats_minimax(explorer, page):
    explorer.open(tttlab.minimax().chances)
    presses = np.random.default_rng(0).integers(0, 15, 6000).tolist()
    said = page.evaluate(
        """presses => presses.map(n => {
             document.querySelectorAll("button, input")[n].click();
             return document.getElementById("status").textContent;
           })""",
        presses,
    )
    assert "The agent wins." in said
    assert "You win." not in said
    assert "No game beats it, in either seat." in page.inner_text("body")


@pytest.mark.slow
def test_a_replay_numbers_its_moves_marks_the_mistake_and_leaves_a_live_board(
    explorer, page, flawed
):
    explorer.open(flawed)
    page.get_by_text("Replay the game that beats it").click()
    explorer.press(8, 7)
    page.get_by_text("Replay: The agent (O) loses, through move 2.").wait_for()
    line = explorer.refutations[1]
    assert "always goes along with it" in page.inner_text("#line")
    assert [explorer.board[move] for move in line] == list("XO" * 5)[: len(line)]
    assert explorer.board.count(".") == 9 - len(line)
    numbers = [explorer.field(move).locator("i").inner_text() for move in line]
    assert numbers == [f"{n + 1}." for n in range(len(line))]
    assert page.locator("#board button", has_text="mistake").get_attribute("data-field") == "1"

    explorer.field(4).click()
    assert explorer.board == "........."
    explorer.press(*line[::2])
    assert explorer.status == "You win."


@pytest.mark.slow
def test_a_replay_obeys_step_by_step(explorer, page, flawed):
    page.clock.install()
    explorer.open(flawed)
    explorer.press("s", "r", "a")
    page.clock.run_for(5000)
    assert explorer.board == "....X...."
    assert explorer.field(1).inner_text().split() == ["100%", "loses"]
    explorer.press("a", "a", "u")
    assert explorer.board == ".O..X...."
    explorer.press("s")
    page.clock.run_for(5000)
    assert "loses, through move 2" in explorer.status


@pytest.mark.slow
def test_the_page_holds_the_policy_and_finds_the_same_losses_as_check(explorer, page):
    sharp = tttlab.minimax(ties="lowest").chances * (1 - 1e-6) + RANDOM_POLICY * 1e-6
    silent = RANDOM_POLICY.copy()
    silent[0] /= 2  # half the time it names no field
    for policy in (*map(random_policy, range(6)), silent, sharp):
        explorer.open(policy)
        assert [each is None for each in explorer.refutations] == [
            losing_line(TICTACTOE, policy, seat) is None for seat in (0, 1)
        ]
        held = explorer.chances(range(0, len(policy), 20))
        assert np.abs(held[:, :9] - policy[::20]).max() < 0.005
    assert held.max(axis=1).min() > 0.9998  # rounding has not made its rare moves common


@pytest.mark.slow
def test_an_invalid_move_ends_the_game(explorer):
    explorer.open(np.tile(np.eye(9)[4], (len(LEGAL), 1)))
    explorer.press(4, 0)
    assert explorer.board == "....X...."
    assert explorer.status.endswith("invalid move. It chose field 4, which is taken.")


@pytest.mark.slow
def test_all_controls_are_in_view_in_a_small_frame(explorer, page):
    explorer.open(RANDOM_POLICY, "a long name " * 20, estimated=True)
    for width, height in ((320, 568), (568, 320), (568, 568), (1000, 568)):
        page.set_viewport_size({"width": width, "height": height})
        for control in page.locator("button, input, #status").all():
            box = control.bounding_box()
            assert 0 <= box["x"] <= width - box["width"]
            assert 0 <= box["y"] <= height - box["height"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "game",
    [
        *map(MARKS_GAMES.get, ("misere", "three_by_four", "connect_three")),
        Rules(2, 3, 3, True, True),
    ],
    ids=str,
)
def test_on_any_game_the_page_holds_the_agent_and_agrees_with_check(explorer, page, game):
    values = np.random.default_rng(0).random(game.masks.shape)
    careless = np.eye(game.moves)[np.where(game.masks, values, -1).argmax(axis=1)]
    explorer.open(np.eye(game.moves)[minimax_values(game).argmax(axis=1)], game=game)
    assert explorer.refutations == [None, None]

    explorer.open(careless, game=game, values=values)
    assert len(page.content()) < 5_000_000
    lines = explorer.refutations
    assert [not line for line in lines] == [not refutation(game, careless, s) for s in (0, 1)]
    assert np.array_equal(explorer.chances(range(0, len(careless), 97))[:, :-1], careless[::97])

    explorer.press("s")
    explorer.field(1).click()
    row, board = game.boards.index(explorer.board), board_after(1, game=game)
    assert explorer.board == board
    assert f"value {values[row, 0]:.3g}" in explorer.field(game.field_of(board, 0)).inner_text()
    if any(lines):
        seat = 1 if lines[1] else 0
        explorer.press("r", *"a" * game.fields)
        assert explorer.board == board_after(*lines[seat], game=game)
        assert f"through move {losing_turn(game, lines[seat], seat) + 1}." in explorer.status


@pytest.mark.slow
def test_a_move_of_two_digits_can_be_typed(explorer):
    game = MARKS_GAMES["three_by_four"]
    explorer.open(uniform_policy(game), game=game)
    explorer.press("s", 1, 0)
    assert explorer.board == "..........X."


@pytest.mark.slow
def test_a_class_shows_its_own_text_and_may_move_twice(explorer, page):
    game = tttlab.as_game("dots_and_boxes")
    explorer.open(np.eye(game.moves)[game.masks.argmax(axis=1)], game=game)
    for move in (11, 10, 5, 3):  # the agent draws 0, 1 and 2, and the last of these closes a box
        explorer.field(move).click()
    assert "A to move" in page.inner_text("#position")
    assert explorer.status == "Click a move. Your move (first)."


@pytest.mark.slow
def test_a_game_whose_page_would_pass_5_mb_has_none():
    small = Rules(4, 4, 4, gravity=True)
    policy = uniform_policy(small)
    assert has_page(small)
    assert len(explorer_page(Snapshot(small, policy, policy), "")) < 5_000_000
    assert not has_page(Rules(2, 7, 3))
