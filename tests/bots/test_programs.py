"""A program is graded by what it does. The truth here comes from running it, with no tttlab."""

import ast
import builtins
import json
import keyword
import math
import random
import sys
from contextlib import suppress

import numpy as np
import pytest
from bot_styles import LINES
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import tttlab
from tttlab.bots.reading import Pins
from tttlab.bots.scripts.boards import read_board
from tttlab.bots.scripts.companions import with_companions
from tttlab.bots.scripts.grading import error_notes
from tttlab.bots.scripts.playing import menus
from tttlab.bots.scripts.playing.person import position_after
from tttlab.game.rules import TICTACTOE
from tttlab.targets import resolve
from tttlab.usercode.stubs import Window

PERFECT = f"""
import functools, random
{LINES}
def won(cells):
    return any(cells[a] == cells[b] == cells[c] != " " for a, b, c in LINES)
def free(cells):
    return [n for n in range(9) if cells[n] == " "]
@functools.cache
def worth(cells, mark):
    if won(cells):
        return -1
    other = "XO"[mark == "X"]
    return max((-worth(cells[:n] + mark + cells[n + 1 :], other) for n in free(cells)), default=0)
def perfect(board):
    cells = "".join(board)
    return min(free(cells), key=lambda n: worth(cells[:n] + "O" + cells[n + 1 :], "X"))
"""
GAME = """
calls, started, seen = 0, False, dict()
def computer_move(board):
    global calls, started
    {player}
    return perfect(board)
def play():
    board = [" "] * 9
    while True:
        person = int(input("Your move (0-8): "))
        board[person] = "X"
        if won(board) or not free(board):
            return
        field = computer_move(board)
        {loop}
        board[field] = "O"
        print(board)
        if won(board):
            return
play()
{again}
"""
AGAIN = 'while input("Again? (y/n) ") == "y":\n    play()'
FAULTS = {
    "none": {},
    "level": {"player": "if not started: return free(board)[0]"},
    "flag": {"player": "started = not started\n    if not started: return free(board)[0]"},
    "counter": {"player": "calls += 1\n    if calls == {n}: return free(board)[-1]"},
    "attribute": {
        "player": "computer_move.calls = getattr(computer_move, 'calls', 0) + 1\n"
        "    if computer_move.calls == {n}: return free(board)[-1]"
    },
    "cache": {
        "player": "field = seen.setdefault(len(free(board)), perfect(board))\n"
        "    if board[field] == ' ': return field"
    },
    "loop": {"loop": "if person == {n} and len(free(board)) == 6: field = free(board)[0]"},
}


def program(fault="none", n=3, again=False, **parts):
    parts = {"player": "", "loop": "", **FAULTS.get(fault, {}), **parts}
    parts = {name: text.replace("{n}", str(n)) for name, text in parts.items()}
    return PERFECT + GAME.format(again=AGAIN if again else "", **parts)


exec(PERFECT, DEFINED := {})


def really_played(text, choose, games=1):
    """The final boards of one run, in which `choose` picks the person's field from the board."""
    names, boards = dict(DEFINED), []

    def answer(prompt):
        if "Again" in prompt:
            return "y" if len(boards) < games else "n"
        board = sys._getframe(1).f_locals["board"]
        if not boards or boards[-1] is not board:
            boards.append(board)
        return str(choose(board))

    names.update(input=answer, print=lambda *_: None)
    exec(text.removeprefix(PERFECT), names)
    return ["".join(board).replace(" ", ".") for board in boards]


def true_results(text):
    """Wins and losses of the program in its first game, over all games of a random person."""
    results, waiting = {"X": 0.0, "O": 0.0, None: 0.0}, [[]]
    while waiting:
        moves, made = waiting.pop(), []

        def choose(board, moves=moves, made=made):
            options = [n for n in range(9) if board[n] == " "]
            if len(made) == len(moves):
                waiting.extend([*moves, n] for n in options[1:])
                moves.append(options[0])
            made.append(len(options))
            return moves[len(made) - 1]

        (end,) = really_played(text, choose)
        results[TICTACTOE.winner(end)] += 1 / math.prod(made)
    return results["O"], results["X"]


def ever_loses(text):
    rng = random.Random(0)
    ends = really_played(text, lambda b: rng.choice([n for n in range(9) if b[n] == " "]), 300)
    return true_results(text)[1] > 0 or any(TICTACTOE.winner(end) == "X" for end in ends)


def renamed(text, seed):
    """With a meaningless name for each of its own."""
    tree = ast.parse(text)
    kept = {*dir(builtins), *keyword.kwlist, "functools", "random"}
    numbers = random.Random(seed).sample(range(1000), 100)
    names = {}

    def new(name):
        return name if name in kept else names.setdefault(name, f"v{numbers[len(names)]}")

    for node in ast.walk(tree):
        if part := {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node)):
            setattr(node, part, new(getattr(node, part)))
        if isinstance(node, ast.Global):
            node.names = [new(name) for name in node.names]
    return ast.unparse(tree)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")

    def read(text, name="bot.py", **pins):
        (folder / name.partition(":")[0]).write_text(text, encoding="utf-8")
        return resolve(str(folder / name), pins=Pins(**pins))

    return read


def grade(target, seat="second"):
    row = tttlab.evaluate(target.agent.policy).loc[seat]
    return row["win"], row["loss"], bool(row["unbeatable"]) and not target.agent.estimated


@pytest.mark.slow
@settings(max_examples=12, phases=[Phase.explicit, Phase.generate])
@example(fault="attribute", n=2, again=True, seed=0)
@given(st.sampled_from(list(FAULTS)), st.integers(2, 8), st.booleans(), st.integers(0, 99))
def test_no_fault_passes_and_no_name_changes_the_grade(read, fault, n, again, seed):
    text = program(fault, n, again)
    grades = []
    for each in (text, renamed(text, seed)):
        with suppress(tttlab.InputError):
            grades.append(grade(read(each)))
    assert len(grades) == 2 or fault not in ("none", "level")
    for win, loss, is_proven in grades:
        assert (win, loss) == pytest.approx(true_results(text))
        assert not (is_proven and ever_loses(text))
        assert is_proven or fault != "none"


@pytest.mark.parametrize(
    "fault", ["level", *(pytest.param(each, marks=pytest.mark.slow) for each in ("flag", "loop"))]
)
def test_a_program_gets_the_grade_of_its_own_games(read, fault):
    target = read(text := program(fault, n=8))
    assert grade(target) == (*map(pytest.approx, true_results(text)), False)
    assert target.reading["basis"] == "played"
    assert target.reading["call"] == ("computer_move(board)" if fault == "level" else "the program")
    assert not any("untrained" in note for note in target.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "parts",
    [
        {"player": "if random.Random().random() < 1e-9: return free(board)[0]"},
        {"player": "import time\n    if time.time_ns() % 10**9 == 1: return free(board)[0]"},
        {"loop": "if random.random() < 1e-9: field = free(board)[0]"},
        {"player": "calls += 1\n    if calls > 10**9: return free(board)[0]"},
    ],
    ids=["own generator", "clock", "draw in the loop", "late count"],
)
def test_what_no_game_shows_is_still_no_proof(read, parts):
    assert grade(read(program(again=True, **parts)))[1:] == (0, False)


@pytest.mark.slow
def test_a_memory_of_earlier_games_is_refused_with_the_game(read):
    with pytest.raises(tttlab.InputError, match=r"In game \d+ of one run, after the moves"):
        read(program("cache", again=True))
    with pytest.raises(tttlab.InputError, match=r"computer_move has a memory. In game \d+"):
        read(program("cache").replace("\nplay()", ""), "bot.py:computer_move")


@pytest.mark.slow
def test_a_game_that_the_program_ends_too_soon_is_shown_and_leaves_no_proof(read):
    target = read(program().replace("or not free(board):", "or len(free(board)) < 3:"))
    assert grade(target) == (*map(pytest.approx, true_results(program())), False)
    assert any("it ends, though the game is not over" in note for note in target.warnings)


@pytest.mark.slow
def test_a_crash_in_its_own_game_is_an_invalid_move(read):
    target = read(program(player="assert board.count('X') > 1 or board[0] == ' '"))
    assert tttlab.evaluate(target.agent.policy).loc["second", "invalid"] == pytest.approx(1 / 9)
    assert any("AssertionError" in note for note in target.warnings)


@pytest.mark.slow
def test_no_proof_holds_for_one_level_or_for_first_games_alone(read):
    menu = 'started = input("1) Easy  2) Hard: ") == "2"\nplay()'
    levels = read(program("level").replace("\nplay()", f"\n{menu}"))
    assert grade(levels)[1:] == (0, False)
    assert any("Answered with '1' it plays otherwise" in note for note in levels.warnings)
    swaps = program(again=True).replace(
        "    while True:", "    board[1] = ' O'[bool(calls)]\n    while True:"
    )
    target = read(swaps.replace("\nplay()", "\nplay()\ncalls = 1"))
    assert grade(target)[1:] == (0, False)
    assert any("In game 2 of one run it takes the first seat" in note for note in target.warnings)


@pytest.mark.slow
def test_a_loop_that_drops_a_move_is_not_passed_off_as_unplayable(read):
    with pytest.raises(tttlab.InputError, match="goes on without making a valid move"):
        read(program(loop="if not field: continue"))


@pytest.mark.slow
def test_chance_in_the_loop_is_sampled(read):
    """It takes the first free field or the last."""
    loop = "field = free(board)[random.choice([0, -1])]"
    target = read(program(loop=loop))
    fields = [[n for n in range(9) if board[n] == "."] for board in tttlab.BOARDS]
    mix = [[(n == own[0]) / 2 + (n == own[-1]) / 2 for n in range(9)] for own in fields]
    assert grade(target)[0] == pytest.approx(tttlab.evaluate(mix).loc["second", "win"], abs=0.02)
    assert target.agent.estimated


@pytest.mark.slow
def test_a_helper_is_not_graded_for_a_player_that_cannot_be(read):
    caller = "def act(board, last_move):\n    return 4 if last_move == 0 else perfect(board)"
    with pytest.raises(tttlab.InputError, match=r"(?s)last_move.*To grade perfect instead"):
        read(PERFECT + caller)


@pytest.mark.slow
def test_a_program_that_cannot_be_played_is_said_not_to_have_been(read):
    target = read(program().replace("int(input(", "'abcdefghi'.index(input("))
    assert target.reading["basis"] == "inferred"
    assert "grade of computer_move. The program itself was not tried" in target.warnings[-1]


WAYS_TO_PLAY = {
    "menus, a row and a column, and a bare except": """
def main():
    if input("1. Two players\\n2. Against the computer\\n> ") != "2":
        return
    input("Your name? ")
    rows = [[0] * 3 for _ in range(3)]
    while True:
        try:
            row, column = int(input("Row (1-3): ")) - 1, int(input("Column (1-3): ")) - 1
        except:
            continue
        rows[row][column] = 1
        input("Press enter")
        cell = sum(rows, []).index(0)
        rows[cell // 3][cell % 3] = 2
main()
""",
    "an object with NaN for empty": """
import numpy as np
class Grid:
    __slots__ = ("cells",)
def reply(grid):
    return np.isnan(grid.cells).ravel().argmax()
grid = Grid()
grid.cells = np.full((3, 3), np.nan)
while True:
    grid.cells[tuple(map(int, input("row,column: ").split(",")))] = 1
    grid.cells.flat[reply(grid)] = 0
""",
    "buttons": """
import tkinter as tk
def click(n):
    cells[n]["text"] = "X"
    root.after(300, lambda: next(each for each in cells if not each["text"]).config(text="O"))
root = tk.Tk()
cells = [tk.Button(root, text="", command=lambda n=n: click(n)) for n in range(9)]
root.mainloop()
""",
    "clicks": """
import pygame
pygame.display.set_mode((300, 300))
board, turn = [None] * 9, "x"
while True:
    if turn == "o":
        board[board.index(None)], turn = "o", "x"
    for event in pygame.event.get():
        if event.type == pygame.MOUSEBUTTONDOWN:
            board[event.pos[1] // 100 * 3 + event.pos[0] // 100], turn = "x", "o"
""",
    "a command, and a new board for each move": """
def person(board):
    column, row = map(int, input("Enter the coordinates: ").split())
    return placed(board, 3 * (3 - row) + column - 1, "X")
def placed(board, field, mark):
    return board[:field] + mark + board[field + 1 :]
def play(board):
    while not any(board[a] == board[b] == board[c] != "_" for a, b, c in LINES):
        board = person(board)
        board = placed(board, board.index("_"), "O")
while words := input("Input command: ").split():
    if words[0] == "start" and words[1:] == ["user", "hard"]:
        play("_" * 9)
""",
    "its own stdout": """
import io, sys
sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
board = list("123456789")
while True:
    board[int(sys.stdin.readline()) - 1] = "X"
    board[next(n for n in range(9) if board[n].isdigit())] = "O"
    print(board)
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_TO_PLAY)
def test_a_program_is_played_however_it_takes_its_moves(read, way):
    target = read(LINES + WAYS_TO_PLAY[way])
    lowest = tttlab.evaluate([board.index(".") for board in tttlab.BOARDS]).loc["second"]
    assert grade(target) == (pytest.approx(lowest["win"]), pytest.approx(lowest["loss"]), False)
    assert target.reading["basis"] == "played"


LEARNER = f"""
import random
{LINES}
Q = dict()
def choose(board, epsilon=0.0):
    free = [n for n in range(9) if board[n] == 0]
    if random.random() < epsilon:
        return random.choice(free)
    return max(free, key=lambda n: Q.get((tuple(board), n), 0))
def train(games):
    for _ in range(games):
        board, mark, made = [0] * 9, -1, []
        while 0 in board and not any(abs(sum(board[n] for n in line)) == 3 for line in LINES):
            field = random.choice([n for n in range(9) if board[n] == 0])
            if mark == -1:
                made.append((tuple(board), field := choose(board, 0.3)))
            board[field], mark = mark, -mark
        for key in made:  # the fault: it is paid when the other has moved last
            Q[key] = 0.8 * Q.get(key, 0) + 0.2 * (mark == -1)
"""


def learnt_policy(games):
    random.seed(0)
    exec(LEARNER, names := {})
    for each in games:
        names["train"](each)
    cells = [[{"X": -1, "O": 1, ".": 0}[c] for c in board] for board in tttlab.BOARDS]
    return tttlab.as_policy([names["choose"](board) for board in cells])


def test_a_learner_that_plays_badly_keeps_the_mark_and_the_seat_that_its_script_gives_it(read):
    target = read(f"{LEARNER}train(600)")
    assert (target.seats, target.reading["plays"]) == ([0], "-1")
    assert (target.agent.policy == learnt_policy([600]))[target.known].all()


@pytest.mark.slow
def test_a_function_that_also_asks_the_person_and_opens_each_next_game_is_the_player(read):
    bot = read(f"""{PERFECT}
def take(board, mark):
    return perfect(board) if mark == "O" else int(input("Your move (0-8): "))
while True:
    board = [" "] * 9
    for mark in "OXOXOXOXO":
        board[take(board, mark)] = mark
        print(board)
        if won(board):
            break
""")
    assert (bot.reading["basis"], bot.reading["call"]) == ("played", "take(board, its mark)")
    assert grade(bot, "first")[1:] == (0, True)


@pytest.mark.slow
def test_a_prompt_that_calls_itself_is_asked_each_time(read):
    ask = """
def ask():
    answer = input("Your move (0-8): ")
    return int(answer) if answer.isdigit() else ask()
"""
    game = GAME.format(player="", loop="", again="").replace(
        'int(input("Your move (0-8): "))', "ask()"
    )
    bot = read(PERFECT + ask + game)
    assert bot.reading["basis"] == "played"
    assert grade(bot)[1:] == (0, True)


@pytest.mark.slow
def test_a_partner_that_could_read_the_table_is_not_graded_for_the_learner(read):
    target = read(f"""
import random
{LINES}
values, is_self_play = dict(), False
def free(board):
    return [n for n in range(9) if board[n] == " "]
def learner(board):
    return max(free(board), key=lambda n: values.get(("".join(board), n), 0))
def partner(board):
    if is_self_play:
        return min(free(board), key=lambda n: values.get(("".join(board), n), 0))
    return random.choice(free(board))
for game in range(300):
    board = [" "] * 9
    for turn in range(4):
        field = learner(board)
        values["".join(board), field] = random.random() - 0.5
        board[field] = "X"
        board[partner(board)] = "O"
""")
    assert (target.reading["call"], target.seats) == ("learner(board)", [0])


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["messagebox.showinfo('Over')", "print('Over')"])
def test_a_last_move_that_is_cleared_away_is_no_invalid_move(read, ending):
    target = read(f"""{PERFECT}
import tkinter as tk
from tkinter import messagebox
board = [" "] * 9
def end_game():
    if won(board) or not free(board):
        {ending}
        board[:] = [" "] * 9
        return True
def computer_move():
    board[random.choice(free(board))] = "O"
    end_game()
def click(n):
    board[n] = "X"
    if not end_game():
        computer_move()
root = tk.Tk()
buttons = [tk.Button(root, command=lambda n=n: click(n)) for n in range(9)]
root.mainloop()
""")
    assert grade(target)[:2] == pytest.approx((121 / 420, 737 / 1260), abs=0.02)


SEARCH = """
def search(cells, mark):
    {declare}
    if won(cells) or not free(cells):
        return -won(cells)
    other = "XO"[mark == "X"]
    worths = {{n: -search(cells[:n] + mark + cells[n + 1 :], other) for n in free(cells)}}
    {place} = max(worths, key=worths.get)
    return max(worths.values())
class Notes:
    pass
def computer_move(board):
    if len(free(board)) > 4:
        return perfect(board)
    search("".join(board), "O")
    return {place}
"""


@pytest.mark.slow
@pytest.mark.parametrize("place", ["chosen", "Notes.chosen", "search.chosen"])
def test_a_search_may_leave_its_move_in_a_new_variable(read, place):
    search = SEARCH.format(declare="global chosen", place=place)
    game = GAME.format(player="", loop="", again="")
    bot = read(PERFECT + game.replace("def play():", f"{search}\ndef play():"))
    assert bot.reading["basis"] == "played"
    assert grade(bot)[1:] == (0, True)


def test_a_printed_list_of_floats_is_a_board():
    cells = [1.0, -1.0, *[0.0] * 7]
    form, found = read_board(str(cells))
    assert (form, repr(found)) == ("printed-list", repr(cells))


@pytest.mark.slow
def test_a_random_partner_of_the_learners_class_is_not_graded_for_it(read):
    script = f"""
import random
{LINES}
class Agent:
    def __init__(self, epsilon):
        self.epsilon, self.q = epsilon, {{n: dict() for n in range(9)}}
    def act(self, state):
        free = [n for n in range(9) if state[n] == " "]
        if random.random() < self.epsilon:
            return random.choice(free)
        return max(free, key=lambda n: self.q[n].get(state, 0))
def partners_turn(board):
    board[partner.act("".join(board))] = "O"
learner, partner = Agent(0.5), Agent(1)
for game in range(300):
    board = [" "] * 9
    board[learner.act(" " * 9)] = "X"
    while " " in board and not any(board[a] == board[b] == board[c] != " " for a, b, c in LINES):
        partners_turn(board)
        field = learner.act(state := "".join(board))
        learner.q[field][state], board[field] = random.random(), "X"
"""
    target = read(script, set={"epsilon": 0})
    assert (target.reading["call"], target.seats) == ("learner.act(board)", [0])


@pytest.mark.slow
def test_a_learner_is_trained_by_its_menu_before_it_is_played(read):
    menu = """
while input("1. Train\\n2. Play\\n> ") == "1":
    train(600)
board = [0] * 9
while True:
    Q.setdefault((tuple(board), 0), 0.0)
    board[choose(board)] = -1
    board[int(input("Your move (0-8): "))] = 1
"""
    target = read(LEARNER + menu)
    assert (target.agent.policy == learnt_policy([600]))[target.known].all()
    assert target.warnings[0] == "Its first prompts were answered with '1' and '2'."


@pytest.mark.slow
def test_a_notebook_runs_what_ipython_runs_and_names_what_it_does_not(read):
    cells = [
        LEARNER,
        " train(100)",
        "%time train(200)",
        "%%time\ntrain(300)",
        "files = !ls\ntrain?\n! pip install \\\n  nothing\ntext = '''\n%s'''",
        "pip list",
        "%%writefile extra.py\nGAMES = 50",
        "import asyncio, extra\nawait asyncio.sleep(0)\ntrain(extra.GAMES)",
        "!python more_training.py",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]}
    target = read(json.dumps(notebook), "bot.ipynb")
    assert (target.agent.policy == learnt_policy([100, 200, 300, 50]))[target.known].all()
    assert [note for note in target.warnings if "not run" in note] == [
        "This was not run: !python more_training.py"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("test", "is_advised"), [("<", True), (">", False)])
def test_epsilon_is_only_called_exploration_where_it_is(read, test, is_advised):
    target = read(f"""
import random
epsilon = 0.9
def move(board):
    free = [n for n in range(9) if board[n] == " "]
    return random.choice(free) if random.random() {test} epsilon else free[0]
""", seats="first")  # fmt: skip
    assert any("--set epsilon=0" in note for note in target.warnings) == is_advised


@pytest.mark.slow
def test_a_flag_that_stops_it_from_moving_is_not_called_exploration(read):
    target = read("""
import random
is_running = True
def move(board):
    if is_running:
        return random.choice([n for n in range(9) if board[n] == " "])
""", seats="first")  # fmt: skip
    assert not any("exploring" in note for note in target.warnings)


LEVEL_IN_A_WINDOW = """
import tkinter as tk
from tkinter import ttk
board = [" "] * 9
def computer_move():
    return free(board)[0] if choice.get().lower() == "easy" else perfect(board)
def click(n):
    board[n] = "X"
    if free(board) and not won(board):
        board[computer_move()] = "O"
root = tk.Tk()
buttons = [tk.Button(root, command=lambda n=n: click(n)) for n in range(9)]
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bot.py", "bot.py:computer_move"])
@pytest.mark.parametrize(
    "widget",
    [
        "choice = ttk.Combobox(root, values=['Easy', 'Hard'])\nchoice.current(0)",
        "ttk.OptionMenu(root, choice := tk.StringVar(), 'Easy', 'Easy', 'Hard')",
    ],
    ids=["asked", "through a variable"],
)
def test_a_level_that_only_a_real_widget_knows_is_not_guessed(read, widget, name):
    text = f"{PERFECT}{LEVEL_IN_A_WINDOW}{widget}\nroot.mainloop()"
    with pytest.raises(tttlab.InputError, match=r"line \d+ of bot.py asks whether 'easy' is"):
        read(text, name)
    assert grade(read(text, "bot.py:perfect"))[1:] == (0, True)


@pytest.mark.slow
def test_what_lists_the_moves_for_a_search_is_not_taken_for_the_player(read):
    target = read(f"""{LINES}
def free(board):
    return [n for n in range(9) if board[n] == " "]
def first_free(board):
    return board.index(" ")
for board in ("XOXOXO   ", "XOXOXOO  ", "XOXOXOOX ", "XOXO     ", "XOXOX    "):
    free(list(board))
for board in ("XOXXOOO  ", "XOXXOOOX ") * 16:
    free(list(board))
""")
    assert target.reading["call"] == "first_free(board)"


@pytest.mark.slow
def test_a_refusal_gives_no_advice_on_what_may_be_no_player(read):
    text = "def lines_full(turn_count):\n    return turn_count > 8\n"
    with pytest.raises(tttlab.InputError, match=r"(?s)no player was found.*waits for a person"):
        read(text + "input('Ready? ')")
    with pytest.raises(tttlab.InputError, match="--set turn_count=VALUE"):
        read(text, "bot.py:lines_full")


def test_the_error_of_few_answers_is_stated():
    policy = tttlab.as_policy("minimax")
    asked = np.full(len(policy), 10**6)
    assert error_notes(policy, asked, 0) == []
    wins = []
    for opening in np.eye(9):
        wins.append(tttlab.evaluate([opening, *policy[1:]]).loc["first", "win"])
    asked[0] = 1
    stated = float(error_notes(policy, asked, 0)[0].split()[-2])
    assert stated == pytest.approx(200 * np.std(wins), rel=0.2)


@pytest.mark.slow
def test_a_learner_that_explores_in_training_is_shown_with_and_without_that(cli, tmp_path):
    script = LEARNER.replace("epsilon=0.0", "epsilon") + "train(600)"
    (tmp_path / "bot.py").write_text(script, encoding="utf-8")
    result = json.loads(cli("check", "bot.py", "--json").out)
    assert result["reading"]["set"] == {"epsilon": 0.3}
    (greedy,) = result["alternatives"]
    policy = learnt_policy([600])
    assert greedy["flags"].endswith("--set epsilon=0")
    assert greedy["first"]["win"] == pytest.approx(tttlab.evaluate(policy).loc["first", "win"])
    line = result["first"]["losing_line"]
    assert all(policy[position_after(line[:n]), line[n]] for n in range(0, len(line), 2))


def test_a_file_whose_name_is_put_together_is_copied_with_its_script(tmp_path):
    for name in ("bot0.dat", "x_table.pkl", "other.dat"):
        (tmp_path / name).touch()
    (script := tmp_path / "main.py").write_text('open("bot%s.dat" % 0), open(f"{x}_table.pkl")')
    assert [each.name for each in with_companions(script)] == ["main.py", "bot0.dat", "x_table.pkl"]


@pytest.mark.slow
def test_a_learner_that_is_stopped_while_it_trains_is_not_graded(read):
    impatient = "from tttlab.bots.scripts.playing import person\nperson._SECONDS_A_TURN = 1\n"
    main = "def main():\n    input('Ready?')\n    train(10**9)\nmain()"
    with pytest.raises(tttlab.InputError, match="perhaps while it trained"):
        read(impatient + LEARNER + main)


@pytest.mark.slow
def test_a_turn_that_is_left_out_is_never_shown_as_a_move_without_a_word(read):
    text = program(
        player="if board[4] == 'X' and len(free(board)) == 8: return None",
        loop="if field is None: continue",
    )
    with pytest.raises(tttlab.InputError, match=r"4.* it goes on without making a valid move"):
        read(text)
    pins = {"board": "list", "marks": "X,O,space", "plays": "O", "moves": "0-8", "seats": "second"}
    notes = read(text, "bot.py:computer_move", **pins).warnings
    assert any("such as ....X...., it makes no move" in note for note in notes)


@pytest.mark.slow
def test_a_policy_that_a_script_saves_is_said_not_to_be_the_one_graded(read):
    target = read(f"{LEARNER}train(600)\nopen('policy.txt', 'w').write(str(Q))")
    assert "It saves policy.txt. What loads that may play otherwise than choose." in target.warnings


@pytest.mark.slow
@pytest.mark.parametrize("games", ["600", "int(input('How many games to train? '))"])
def test_a_table_that_only_play_has_filled_is_not_taken_for_a_trained_one(read, games):
    menu = f"""
def reply(board):
    for n in range(9):
        Q.setdefault((tuple(board), n), 0.5 if board[n] == 0 else -0.5)
    return choose(board)
while input("1. Train\\n2. Play\\n> ") == "1":
    train({games})
board = [0] * 9
while True:
    board[reply(board)] = -1
    board[int(input("Your move (0-8): "))] = 1
"""
    target = read(LEARNER + menu)
    assert target.reading["untrained"] == (games != "600")
    assert ("'1' and '2'" in target.warnings[0]) == (games == "600")


@pytest.mark.slow
def test_a_method_is_not_shown_the_game_as_its_end_has_left_it(read):
    target = read(f"""{PERFECT}
class Game:
    def __init__(self):
        self.board, self.is_won = [" "] * 9, False
class Player:
    def move(self, game):
        return free(game.board)[0] if game.is_won else perfect(game.board)
for _ in range(20):
    game = Game()
    while not game.is_won:
        game.board[random.choice(free(game.board))] = "X"
        if not free(game.board):
            break
        game.board[Player().move(game)] = "O"
        game.is_won = won(game.board)
game.is_won = True
""")
    assert grade(target)[1:] == (0, True)


@pytest.mark.parametrize(
    ("text", "hardest"),
    [
        ("Type 'E' for Easy, 'M' for Medium and 'H' for Hard: ", "H"),
        ("e for easy or h for hard? ", "h"),
        ("1. Easy\n2. Smart and hard\n> ", "2"),
    ],
)
def test_the_hardest_level_of_a_menu_is_tried_first(text, hardest):
    assert menus.answers(menus.Prompt(None, text, []), Window())[1][0] == hardest
