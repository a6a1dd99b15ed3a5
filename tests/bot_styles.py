"""One strategy, in the styles in which people write bots. Each must get the same policy."""

import numpy as np

from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.tictactoe import LINES, OPEN_BOARDS

LINES = "LINES = " + repr(LINES)
PICK = f"""
{LINES}
def pick(cells, me, you):
    free = [n for n in range(9) if cells[n] != me and cells[n] != you]
    for mark in (me, you):
        for n in free:
            if any(n in line and all(cells[m] == mark for m in line if m != n) for line in LINES):
                return n
    return next(n for n in (4, 0, 8, 2, 6, 1, 3, 5, 7) if n in free)
"""


def own_move(board):
    """Win, else block, else the first free field of a list."""
    me = rules.turn(board) % 2
    wanted = TICTACTOE.threats(board, "XO"[me]) + TICTACTOE.threats(board, "OX"[me])
    return (wanted + [n for n in (4, 0, 8, 2, 6, 1, 3, 5, 7) if board[n] == "."])[0]


MOVES = np.array([own_move(board) for board in OPEN_BOARDS])
POLICY = np.eye(9)[MOVES]

FUNCTIONS = {
    "list and its mark": """
def move(board, mark):
    assert board.count(" ") and isinstance(board, list)
    return pick(board, mark, "O" if mark == "X" else "X")
""",
    "rows, always o": """
def move(grid):
    return divmod(pick(grid[0] + grid[1] + grid[2], "o", "x"), 3)
""",
    "counts the marks": """
def move(state):
    state.index(".")
    return pick(state, *("XO" if state.count("X") == state.count("O") else "OX"))
""",
    "minus one starts": """
def move(board):
    mover = -1 if board.sum() == 0 else 1
    return np.int64(pick(board.reshape(9), mover, -mover))
""",
    "list of ten": """
def move(board, computerLetter):
    return 1 + pick([board[n] for n in range(1, 10)], computerLetter, "XO"[computerLetter == "X"])
""",
    "dict, answer as text": """
def move(board):
    return str(1 + pick([board[n] for n in sorted(board.keys())], 2, 1)) if board[9] < 3 else None
""",
    "score first": """
def move(board, depth, alpha, beta, player):
    assert alpha < beta
    return 1, pick(board, player, 3 - player)
""",
    "row, column, score": """
def move(state, player):
    return [*divmod(pick(sum(state, []), player, -player), 3), 0]
""",
    "dict with a position": """
def move(board, ai, human):
    return {"score": 0, "position": pick(board, ai, human)}
""",
    "x and y from one": """
def move(board):
    row, column = divmod(pick(sum(board, []), "O", "X"), 3)
    return column + 1, row + 1
""",
    "new board": """
def move(board, mark):
    n = pick(board, mark, "XO"[mark == "X"])
    return board[:n] + (mark,) + board[n + 1 :]
""",
    "written": """
def move(board):
    board[pick(board, "O", "X")] = "O"
""",
    "free fields given": """
def move(board, available_moves, symbol):
    return available_moves[available_moves.index(divmod(pick(board.ravel(), symbol, -symbol), 3))]
""",
    "planes": """
def move(observation):
    planes = observation.reshape(3, 3, 2)[:, :, :2] if observation.shape == (3, 3, 2) else None
    return pick((planes[..., 0] - planes[..., 1]).ravel(), 1, -1)
""",
    "pettingzoo": """
def move(obs):
    assert obs["action_mask"].any()
    return pick((obs["observation"] @ [1, 2]).ravel(), 1, 2)
""",
    "class for the course": """
class move:
    def __init__(self, symbol):
        self.symbol = symbol
    def field(self, board):
        return pick(board, self.symbol, "XO"[self.symbol == "X"])
    def reward(self, r, board):
        pass
""",
}

TRAINING = """
import itertools
def train(table):
    for cells in itertools.product("XO ", repeat=9):
        if " " in cells and (lead := cells.count("X") - cells.count("O")) in (0, 1):
            table["".join(cells)] = pick(cells, "XO"[lead], "OX"[lead])
    return table
"""
LEARNER = f"""{TRAINING}
import random
class Agent:
    def __init__(self):
        self.q, self.epsilon = {{}}, 0
    def choose(self, state, actions):
        if random.random() < self.epsilon:
            return random.choice(actions)
        return self.q.setdefault(state, actions[0])
"""

SCRIPTS = {
    "global board and input": """
board = [" " for _ in range(10)]
def compMove():
    return 1 + pick(board[1:], "O", "X")
def playerMove():
    while True:
        try:
            board[int(input("Field: "))] = "X"
            return
        except:
            print("Again")
while True:
    playerMove()
    board[compMove()] = "O"
""",
    "writes, and exits when it has won": """
import os, time
board = {n: " " for n in range(1, 10)}
def insert(letter, position):
    board[position] = letter
    os.system("clear")
    time.sleep(5)
    if any(all(board[n + 1] == letter for n in line) for line in LINES):
        exit()
def comp_move():
    insert("X", 1 + pick(list(board.values()), "X", "O"))
while True:
    comp_move()
    insert("O", int(input()))
""",
    "asks before it defines": """
name = input("Your name? ")
print("Hello", name)
def best_move(board):
    return pick(board, "O", "X")
""",
    "marks chosen by the person": """
import not_installed
def ai_turn():
    board[pick(board, computer, player)] = computer
player = input("X or O? ")
computer = "O" if player == "X" else "X"
board = [" "] * 9
while True:
    ai_turn()
    board[int(input())] = player
""",
    "game and player classes": """
import random
class Game:
    def __init__(self):
        self.board = [" "] * 9
        self.current_winner = None
    def available_moves(self):
        return [n for n in range(9) if self.board[n] == " "]
class Player:
    def __init__(self, letter):
        self.letter = letter
    def get_move(self, game):
        pass
class HumanPlayer(Player):
    def get_move(self, game):
        return int(input())
class RandomPlayer(Player):
    def get_move(self, game):
        return random.choice(game.available_moves())
class SmartPlayer(Player):
    def get_move(self, game):
        return pick(game.board, self.letter, "XO"[self.letter == "X"])
""",
    "window": """
import tkinter as tk
class App(tk.Tk):
    def __init__(self):
        super().__init__()
        self.title("Game")
        self.board = [[""] * 3 for _ in range(3)]
        self.current_player = "X"
        self.label = tk.Label(self)
        self.mainloop()
    def ai_turn(self):
        if self.current_player == "O":
            row, column = divmod(pick(sum(self.board, []), "O", "X"), 3)
            self.board[row][column] = "O"
            self.label.config(text="Your turn")
            self.current_player = "X"
App()
""",
    "window behind a menu": """
import tkinter as tk
board, buttons = [" "] * 9, []
def begin():
    global turn_label
    turn_label = tk.Label()
    buttons.extend(tk.Button() for _ in board)
def ai_turn():
    turn_label.config(text="Thinking")
    field = pick(board, "O", "X")
    buttons[field].config(text="O")
    board[field] = "O"
tk.Button(command=begin).pack()
tk.mainloop()
""",
    "an object for its mark": """
class Side:
    def __init__(self, name, sign):
        self.name, self.sign = name, sign
def best_move(board, player):
    return pick(board, player.sign, "XO"[player.sign == "X"])
""",
    "numbered fields and emoji": """
HUMAN, COMPUTER = "❌", "⭕"
def computer_move(board):
    return board[pick(board, COMPUTER, HUMAN)]
def main():
    board = [str(n) for n in range(1, 10)]
    board[int(input()) - 1] = HUMAN
main()
""",
    "a sign beside letters": """
def minimax(state, turn):
    n = pick(state, *("OX" if turn == 1 else "XO"))
    return [n if state[n] == 0 else -1, 0]
def main():
    minimax([0] * 9, 1)
""",
    "enum": """
from enum import Enum
class Cell(Enum):
    NONE, CROSS, RING = range(3)
def choose(board, piece):
    board.index(Cell.NONE)
    return pick(board, piece, Cell(3 - piece.value))
""",
    "trains in its main block": """
import itertools, random
class Agent:
    def __init__(self):
        self.q, self.epsilon = {}, 0.5
    def choose_action(self, state, actions):
        if random.random() < self.epsilon:
            return random.choice(actions)
        return max(actions, key=lambda action: self.q.get((state, action), 0))
def main():
    agent = Agent()
    for cells in itertools.product((0, 1, -1), repeat=9):
        if 0 in cells and sum(cells) in (0, 1):
            mover = 1 - 2 * sum(cells)
            agent.q[str(np.array(cells, float)), pick(cells, mover, -mover)] = 1.0
    agent.epsilon = 0
    open("trained.txt", "w").close()
    input("Your move: ")
if __name__ == "__main__":
    main()
""",
    "the buttons are the board": """
from tkinter import *
buttons = [[Button(text="") for _ in range(3)] for _ in range(3)]
def ai_move():
    row, column = divmod(pick([each["text"] for line in buttons for each in line], "O", "X"), 3)
    buttons[row][column].config(text="O", fg="red")
mainloop()
""",
    "makes its board after a question": """
board = []
def computer_move():
    return pick(board, mine, yours)
yours = input("x or o? ")
mine = "o" if yours == "x" else "x"
board.extend("_" * 9)
input("Your move: ")
""",
    "trains behind a menu": LEARNER
    + """
agent = Agent()
while True:
    choice = input("1 trains, 2 plays, 3 quits").strip()
    if choice == "1":
        int(input("How many games? (say 5000)"))
        train(agent.q)
    elif choice == "2":
        agent.choose(" " * 9, [0])
        input("Your move: ")
    elif choice == "3":
        break
""",
    "trains, saves and loads by a menu": LEARNER
    + """
import json
def play():
    agent = Agent()
    agent.q = json.load(open("q.json"))
    input("Your move: ")
if __name__ == "__main__":
    match input("Mode: "):
        case "t":
            json.dump(train({}), open("q.json", "w"))
        case "p":
            play()
""",
    "its main function ends": LEARNER
    + """
from tqdm import trange
def main():
    agent = Agent()
    for _ in trange(1):
        train(agent.q)
if __name__ == "__main__":
    main()
""",
    "a plot that needs the real thing": LEARNER
    + """
import matplotlib.pyplot as plt
def main():
    agent = Agent()
    train(agent.q)
    figure, (left, middle, right) = plt.subplots(1, 3)
main()
""",
    "marks that only its code names": """
board = [0] * 9
def bot_turn():
    board[pick(board, "🔴", "🔵")] = "🔴"
def your_turn():
    board[int(input())] = "🔵"
""",
    "fields with names": """
BOARD = dict.fromkeys([row + column for row in ("top", "mid", "low") for column in "LMR"], " ")
def computer_move(board):
    return list(board)[pick([board[name] for name in BOARD], "O", "X")]
""",
    "a new board in the variable": """
board = empty_board = "." * 9
def ai_turn():
    global board
    n = 4 if board == empty_board else pick(board, "O", "X")
    board = board[:n] + "O" + board[n + 1 :]
""",
    "a size, which is no mark": """
def ai_move(board, size):
    return pick(board, "O", "X") if size == 3 else next(n for n in range(9) if not board[n])
""",
    "swaps player and opponent": """
class Board:
    def __init__(self):
        self.player, self.opponent, self.fields = "X", "O", ["."] * 9
    def switch(self):
        self.player, self.opponent = self.opponent, self.player
    def best(self):
        return pick(self.fields, self.player, self.opponent)
""",
    "a table for each move": TRAINING
    + """
import random
Q, epsilon = {n: {} for n in range(9)}, 0
for state, n in train({}).items():
    Q[n][state] = 1
def choose(state, actions):
    if random.random() < epsilon:
        return random.choice(actions)
    return max(actions, key=lambda n: Q[n].get(state, 0))
""",
    "a dialog, and then a new game": """
from tkinter import messagebox
board = [" "] * 9
def ai_move():
    board[pick(board, "O", "X")] = "O"
    if " " not in board or any(board[a] == board[b] == board[c] == "O" for a, b, c in LINES):
        messagebox.showinfo("Over")
        board[:] = " " * 9
""",
    "a list of values with a start of its own": TRAINING
    + """
values, alpha = [0.5] * 3**9 * 9, 0.1
def index(board, n):
    return 9 * int("".join(str(" XO".index(cell)) for cell in board), 3) + n
def greedy(board):
    return max((n for n in range(9) if board[n] == " "), key=lambda n: values[index(board, n)])
if __name__ == "__main__":
    input("Any key")
    for board, n in train({}).items():
        values[index(board, n)] += alpha * (1 + n)
""",
    "counts the marks as they are placed": """
class Board:
    def __init__(self):
        self.squares = [0] * 9
        self.marked = 0
    def mark(self, n, player):
        self.squares[n] = player
        self.marked += 1
def best_move(board):
    return 4 if board.marked == 0 else pick(board.squares, 2, 1)
""",
    "its table is an argument": TRAINING
    + """
def greedy(q, state):
    return max((n for n in range(9) if state[n] == " "), key=lambda n: q.get(state) == n)
def main():
    Q = train({})
    input("Play? ")
main()
""",
    "rules first, then a table": TRAINING
    + """
import random
Q, epsilon = train({}), 0
def choose(state, actions):
    if random.random() < epsilon:
        return random.choice(actions)
    mover = "XO" if state.count("X") == state.count("O") else "OX"
    if any(state[a] == state[b] != " " == state[c] for a, b, c in TRIPLES):
        return pick(state, *mover)
    return Q.get(str(state), actions[-1])
TRIPLES = [each for line in LINES for each in itertools.permutations(line)]
""",
}


def source(body):
    return f"import numpy as np\n{PICK}{body}"
