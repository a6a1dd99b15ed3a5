import json
from fractions import Fraction

import numpy as np
import pytest
from bot_styles import FUNCTIONS, POLICY, SCRIPTS, TRAINING, source

import tttlab
from tttlab.bots.reading import Pins, flags
from tttlab.bots.sources import read_object
from tttlab.exact.search import turns_reached
from tttlab.game.rules import TICTACTOE
from tttlab.targets import resolve

REACHED = [at for seat in (0, 1) for at in turns_reached(TICTACTOE, POLICY, seat)]


def quick_first(styles, count):
    slow = pytest.mark.slow
    return [pytest.param(name, marks=[slow] * (n >= count)) for n, name in enumerate(styles)]


def defined(body):
    exec(source(body), names := {"__name__": "notebook"})
    return names


@pytest.fixture
def read(tmp_path):
    def read(body, name="", timeout=600, **pins):
        (tmp_path / "bot.py").write_text(source(body), encoding="utf-8")
        return resolve(f"{tmp_path / 'bot.py'}{name}", pins=Pins(**pins), timeout=timeout)

    return read


def assert_is_the_strategy(bot):
    assert (bot.seats, bot.agent.estimated) == ([0, 1], False)
    assert np.array_equal(bot.agent.policy[REACHED], POLICY[REACHED])


@pytest.mark.parametrize("style", quick_first(FUNCTIONS, 5))
def test_a_function_is_read_in_any_convention_and_its_flags_pin_that(style):
    function = defined(FUNCTIONS[style])["move"]
    bot = read_object(function, Pins())
    assert_is_the_strategy(bot)
    assert np.flatnonzero(bot.known).tolist() == sorted(REACHED)
    pins = Pins(**{name: bot.reading[name] for name in ("board", "marks", "plays", "moves")})
    assert flags(read_object(function, pins).reading) == flags(bot.reading)


@pytest.mark.parametrize("style", quick_first(SCRIPTS, 3))
def test_the_player_of_a_script_is_found(read, tmp_path, style):
    assert_is_the_strategy(read(SCRIPTS[style], seats="both"))
    assert [file.name for file in tmp_path.iterdir()] == ["bot.py"]


@pytest.mark.slow
def test_a_script_is_trained_also_when_flags_pin_its_reading(read):
    pins = {"board": "float-array", "marks": "1,-1,0", "plays": "1,-1", "moves": "0-8"}
    script = SCRIPTS["trains in its main block"].replace("(state, action)", "(str(state), action)")
    assert_is_the_strategy(read(script, **pins))


@pytest.mark.slow
def test_a_notebook_is_read_with_the_files_that_it_names(tmp_path):
    (tmp_path / "logic.py").write_text(source(""))
    (tmp_path / "marks.json").write_text('["O", "X"]')
    (tmp_path / "unrelated.py").write_text("")
    cells = [
        "%matplotlib inline\n!pip install nothing\nimport json, matplotlib.pyplot as plt",
        "%%bash\nfalse",
        "from logic import pick\nMARKS = json.load(open('marks.json'))\nplt.plot([1])",
        "def move(board):\n    return pick(board, *MARKS)",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]}
    (tmp_path / "bot.ipynb").write_text(json.dumps(notebook))
    target = resolve(str(tmp_path / "bot.ipynb"))
    assert_is_the_strategy(target)
    assert list(target.files) == ["bot.ipynb", "logic.py", "marks.json"]


def test_a_bot_that_blocks_before_it_wins_is_not_flattered(read):
    """With the marks swapped it would play better. Its script shows which mark it has."""
    target = read("""
def computer_move(board):
    return pick(board, "X", "O")
def main(board):
    field = computer_move(board)
    board[field] = "O"
""")
    blocks = [at for at in np.flatnonzero(target.known) if POLICY[at] @ target.agent.policy[at] < 1]
    assert (target.reading["plays"], bool(blocks)) == ("O", True)


@pytest.mark.slow
def test_a_learner_that_knows_only_the_other_marks_turns_is_not_graded_as_that_mark(read):
    misfiled = """
import itertools
Q = {}
for cells in itertools.product("XO ", repeat=9):
    if " " in cells and cells.count("X") == cells.count("O") + 1:
        Q[cells, pick(cells, "O", "X")] = 1.0
def choose(state, actions):
    return max(actions, key=lambda action: Q.get((state, action), 0))
def play(board, free):
    field = choose(tuple(board), free)
    board[field] = "X"
"""
    with pytest.raises(tttlab.InputError, match=r"has choose play X.*--marks X,O,space --plays X"):
        read(misfiled, ":choose")
    as_it_is = read(misfiled, ":choose", board="tuple", marks="X,O,space", plays="X", moves="0-8")
    assert as_it_is.agent.policy[0, 0] == 1
    assert read(misfiled.replace('] = "X"', '] = "O"'), ":choose").seats == [1]


@pytest.mark.slow
def test_a_learner_that_looks_up_its_last_board_is_not_given_the_present_one_there(read):
    stale = """
class Agent:
    def __init__(self):
        self.q, self.last_state = train({}), " " * 9
    def choose(self, state, actions):
        move, self.last_state = self.q[self.last_state], state
        return move if move in actions else actions[0]
agent = Agent()
"""
    with pytest.raises(tttlab.InputError, match=r"no way was found in which agent\.choose heeds"):
        read(TRAINING + stale, ":agent")


@pytest.mark.slow
def test_a_search_that_takes_x_to_have_started_is_not_graded_as_if_o_had(read):
    target = read(
        """
def value(board):
    if any(board[a] == board[b] == board[c] != " " for a, b, c in LINES):
        return -1
    mover = "XO"[board.count("X") > board.count("O")]
    return max((-value(after(board, n, mover)) for n in range(9) if board[n] == " "), default=0)
def after(board, n, mark):
    return board[:n] + [mark] + board[n + 1 :]
def best_move(board):
    return min((n for n in range(9) if board[n] == " "), key=lambda n: value(after(board, n, "O")))
def play(board):
    field = best_move(board)
    board[field] = "O"
""",
        ":best_move",
    )
    assert (target.seats, target.reading["plays"]) == ([1], "O")
    assert "count on having the other one" in target.warnings[0]


@pytest.mark.slow
def test_a_learner_whose_main_block_fails_is_graded_with_a_word_on_that(read):
    script = """
Q, alpha = train({}), 0.1
def greedy(state):
    return Q[state]
if __name__ == "__main__":
    1 / 0
"""
    target = read(TRAINING + script, ":greedy")
    assert_is_the_strategy(target)
    assert "main block fails with ZeroDivisionError" in target.warnings[0]


@pytest.mark.slow
def test_a_loop_in_any_progress_bar_runs_whole(read):
    script = """
import tqdm.auto
from tqdm import tnrange, tqdm_notebook
for bar in (tqdm_notebook(range(5)), tnrange(5), tqdm.auto.tqdm(iterable=range(5))):
    assert list(bar) == [0, 1, 2, 3, 4]
def move(board):
    return pick(board, "O", "X")
"""
    target = read(script, ":move")
    assert_is_the_strategy(target)
    assert not target.warnings


@pytest.mark.slow
def test_the_answers_that_a_menu_got_are_named(read):
    notes = read(SCRIPTS["trains behind a menu"]).warnings
    assert notes[0] == "Its first prompts were answered with '1' and '5000' and '2'."


def test_where_the_evidence_cannot_choose_it_asks_and_the_flags_answer(read):
    only_blocks = """
def move(board):
    threats = [n for n in range(9) for line in LINES if board[n] == 0 and n in line
               and sum(board[m] == 1 for m in line) == 2]
    return [*threats, board.index(0)][0]
"""
    with pytest.raises(tttlab.InputError, match=r"(?s)several ways.*--plays 1 .*% wins"):
        read(only_blocks, ":move")
    assert read(only_blocks, ":move", marks="1,2,0", plays="2").seats == [0, 1]


@pytest.mark.slow
def test_a_rule_that_adds_up_cells_is_not_graded_with_a_number_that_half_works(read):
    body = """
def move(board):
    for wanted in (2, 8):
        for line in LINES:
            if sum(board[n] for n in line) == wanted:
                for n in line:
                    if not board[n]:
                        return n
    return board.index(0)
"""
    with pytest.raises(tttlab.InputError, match=r"--marks (1,4|4,1),0 .*plays clearly better"):
        read(body, ":move")


def test_several_players_are_listed_and_a_name_picks_one(read):
    two = FUNCTIONS["written"] + "def rash(board):\n    return pick(board[::-1], 1, 2) * -1 + 8\n"
    with pytest.raises(tttlab.InputError, match=r"several players.*: move, rash"):
        read(two)
    assert_is_the_strategy(read(two, ":move"))


@pytest.mark.slow
def test_the_sparring_partner_is_not_graded_in_place_of_the_learner(read):
    script = """
def perfect_move(board):
    return pick(board, "O", "X")
def train(weights):
    weights += perfect_move([" "] * 9)
if __name__ == "__main__":
    train(np.zeros(9))
"""
    with pytest.raises(tttlab.InputError, match=r"(?s)trains a player.*bot.py:perfect_move"):
        read(script)
    assert_is_the_strategy(read(script, ":perfect_move"))


EXPLORING = """
import random
epsilon = 0.2
def move(board):
    if random.random() < epsilon:
        return random.choice([n for n in range(9) if board[n] == " "])
    return pick(board, "O", "X")
"""


@pytest.mark.slow
def test_exploration_is_named_with_the_flag_that_turns_it_off(read):
    target = read(EXPLORING, seats="second")
    assert target.agent.estimated
    assert "epsilon is 0.2. Turn that off with --set epsilon=0" in target.warnings[0]
    assert_is_the_strategy(read(EXPLORING, set={"epsilon": 0}))


@pytest.mark.parametrize("draw", ["random.random()", "random.SystemRandom().random()"])
def test_a_rare_blunder_is_never_taken_for_a_proof(draw):
    rare = EXPLORING.replace("random.random() < epsilon", f"{draw} < 1e-12")
    bot = read_object(defined(rare)["move"], Pins(seats="first"))
    assert bot.agent.estimated
    assert bot.reading["samples"] >= 4


@pytest.mark.slow
def test_a_random_bot_is_graded_near_the_known_fraction():
    lucky = (
        "import random\ndef move(b):\n    return random.choice([n for n in range(9) if not b[n]])"
    )
    graded = tttlab.evaluate(tttlab.as_policy(defined(lucky)["move"], seats="both"))
    assert graded.loc["first", "win"] == pytest.approx(float(Fraction(737, 1260)), abs=0.01)


def test_a_class_for_the_course_is_held_to_its_protocol_even_untrained(read):
    target = read("from tttlab.course_examples import NextTurn", ":NextTurn", set={"epsilon": 0})
    assert (target.agent.policy[target.known, 0] == 1).all()  # so it names a taken field


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def broken(:", r"line \d+ has a syntax error"),
        ("import absent\nabsent.train()", "No module named 'absent'"),
        ("import os\nos._exit(3)", "ended its process, with the code 3"),
        (
            "def best_move(board):\n    return 1 / 0",
            r"(?s)ZeroDivisionError.*def glue",
        ),
        (
            "Q = {}\ndef act(state):\n    return Q.get(state, state.index(' '))",
            "several players.*act, pick",
        ),
        ("def ai(board, level):\n    return pick(board, 1, 2)", "--set level=VALUE"),
        (
            "turns = 0\ndef ai(board):\n    return 4 if turns == 1 else pick(board, 1, 2)\n"
            "def play():\n    global turns\n    turns += 1",
            "decides on turns",
        ),
        (
            "mine, yours = [0] * 9, [0] * 9\n"
            "def ai():\n    return pick([a + 2 * b for a, b in zip(mine, yours)], 1, 2)\n"
            "def play(n):\n    yours[n], mine[ai()] = 1, 1",
            "decides on yours",
        ),
    ],
    ids=range(8),
)
def test_what_cannot_be_graded_is_refused_with_the_cause(read, body, message):
    with pytest.raises(tttlab.InputError, match=message):
        read(body)


@pytest.mark.slow
def test_the_glue_works_as_the_message_gives_it(cli, tmp_path):
    script = source("""
mine, yours = set(), set()
def computer_move():
    return 1 + pick([(n in mine) + 2 * (n in yours) for n in range(1, 10)], 1, 2)
while True:
    yours.add(int(input()))
    mine.add(computer_move())
""")
    (tmp_path / "bot.py").write_text(script)
    command = cli("check", "bot.py", code=2).err.partition(" check bot.py:glue ")[2].split()
    glue = """
def glue(cells, mark):
    mine.clear(), yours.clear()
    mine.update(n + 1 for n in range(9) if cells[n] == mark)
    yours.update(n + 1 for n in range(9) if cells[n] not in (mark, " "))
    return computer_move() - 1
"""
    (tmp_path / "bot.py").write_text(script + glue)
    graded = json.loads(cli("check", "bot.py:glue", *command, "--json").out)
    assert graded["second"]["win"] == pytest.approx(tttlab.evaluate(POLICY).loc["second", "win"])


@pytest.mark.slow
def test_a_seat_in_which_it_hangs_is_left_out_with_the_board_and_the_line(read):
    target = read("""
def move(board):
    while board.count(" ") == 1:
        pass
    return pick(board, "O", "X")
""")
    assert target.seats == [1]
    assert "does not return" in target.warnings[0]
    assert 'File "bot.py", line' in target.warnings[0]


@pytest.mark.slow
def test_a_seat_whose_games_mostly_break_the_rules_is_graded_only_on_the_users_word(read):
    only_replies = """
def move(board):
    return pick(board, "O", "X") if "X" in board else None
"""
    target = read(only_replies, ":move")
    assert target.seats == [1]
    assert "end in an invalid move. If that reading is right, add --board" in target.warnings[0]
    pins = {"board": "list", "marks": "X,O,space", "plays": "O", "moves": "0-8"}
    assert read(only_replies, ":move", **pins).seats == [0, 1]


@pytest.mark.slow
def test_a_list_that_the_player_makes_anew_is_no_state_of_the_game(read):
    script = """
class Bot:
    options = []
    def move(self, board):
        self.options = []
        self.options.append(pick(board, "O", "X"))
        return self.options[0]
def forget(bot, field):
    bot.options.remove(field)
"""
    assert_is_the_strategy(read(script, ":Bot.move"))


@pytest.mark.slow
def test_a_reading_that_half_fits_does_not_end_the_search(read):
    """The e of None in a printed list passes for this bot's empty field."""
    script = """
known = {}
def move(state):
    state = "".join(state)
    if state not in known:
        free = [n for n in range(len(state)) if state[n] == "e"]
        known[state] = pick(state, "o", "x") if len(state) == 9 and free else free[0]
    return divmod(known[state], 3)
"""
    assert_is_the_strategy(read(script, ":move"))
