"""Course-style learners in varied styles. Each is correct unless `fault` names one of FAULTS.

A fault is a code, followed by a colon and a word where a style has several ways to commit it.
"""

import math
import random
from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

rng = np.random.default_rng()
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def free(board):
    return [n for n in range(9) if board[n] == " "]


def winner(board):
    return next((board[a] for a, b, c in LINES if board[a] == board[b] == board[c] != " "), None)


class Rows:
    """Q-learning on lists. It must learn the rules too."""

    FAULTS = (
        "never_hears_loss:positive",
        "wrong_next_board:after",
        "wrong_next_board:same",
        "learns_across_games",
        "keeps_live_board",
        "too_little_exploration",
        "learns_nothing:key",
        "prefers_worse",
        "move_format:plus_one",
    )

    def __init__(self, symbol, fault=""):
        self.fault, self.q, self.last = fault, {}, None
        self.epsilon = 0 if fault == "too_little_exploration" else 0.1

    def row(self, board):
        return self.q.setdefault("".join(board), [0.0] * 9)

    def update(self, target):
        board, move = self.last
        row = self.row(board if self.fault != "learns_nothing:key" else str(board))
        row[move] += 0.2 * (target - row[move])

    def field(self, board):
        row = self.row(board)
        if self.last and self.fault != "wrong_next_board:after":
            ahead = self.row(self.last[0]) if self.fault == "wrong_next_board:same" else row
            self.update(0.9 * max(ahead))
        best = row.index(min(row) if self.fault == "prefers_worse" else max(row))
        move = random.randrange(9) if random.random() < self.epsilon else best
        self.last = (board if self.fault == "keeps_live_board" else board[:], move)
        return move + (self.fault == "move_format:plus_one")

    def reward(self, r, board):
        if self.fault == "wrong_next_board:after":
            self.update(r + 0.9 * max(self.row(board)))
        elif r:
            if r > 0 or r == -10 or self.fault != "never_hears_loss:positive":
                self.update(r)
            if self.fault != "learns_across_games":
                self.last = None


class Pairs:
    """SARSA on a dict by board and move, with an epsilon that falls at every move."""

    FAULTS = (
        "never_hears_loss:clipped",
        "learns_across_games",
        "keeps_live_board",
        "too_little_exploration",
        "prefers_worse",
        "move_format:pair",
        "one_seat",
    )

    def __init__(self, symbol, fault=""):
        self.fault, self.values, self.epsilon = fault, {}, 1.0
        self.board = self.move = None

    def learn(self, target):
        if self.fault == "one_seat" and self.board.count(" ") % 2 == 0:
            return
        key = (tuple(self.board), self.move)
        old = self.values.get(key, 0)
        error = old - target if self.fault == "prefers_worse" else target - old
        self.values[key] = old + 0.3 * error

    def field(self, board):
        self.epsilon *= 0.5 if self.fault == "too_little_exploration" else 0.99995
        if np.random.rand() < self.epsilon:  # noqa: NPY002
            move = int(np.random.choice(free(board)))  # noqa: NPY002
        else:
            move = max(free(board), key=lambda each: self.values.get((tuple(board), each), 0))
        if self.board is not None:
            self.learn(0.95 * self.values.get((tuple(board), move), 0))
        self.board, self.move = board if self.fault == "keeps_live_board" else list(board), move
        return divmod(move, 3) if self.fault == "move_format:pair" else move

    def reward(self, r, board):
        if r != 0:
            self.learn(max(r, 0) if self.fault == "never_hears_loss:clipped" else r)
            if self.fault != "learns_across_games":
                self.board = None


class Array:
    """One array in base 3. It stores a reward, and finds out by itself that it has lost."""

    FAULTS = (
        "wrong_next_board",
        "learns_across_games",
        "prefers_worse",
        "move_format:index",
        "move_format:value",
    )

    def __init__(self, symbol, fault=""):
        self.symbol, self.fault, self.epsilon = symbol, fault, 0.2
        self.rng = np.random.default_rng()
        self.Q = np.zeros((3**9, 9))
        self.s = self.a = self.r = None

    def state(self, board):
        return sum(3**n * (0 if c == " " else 1 + (c == self.symbol)) for n, c in enumerate(board))

    def field(self, board):
        s, moves = self.state(board), free(board)
        if self.s is not None:
            if len(moves) >= 8 and self.fault != "learns_across_games":
                target = self.r or -2
            else:
                ahead = self.after if self.fault == "wrong_next_board" else s
                target = self.r + 0.9 * self.Q[ahead, moves].max()
            self.Q[self.s, self.a] += 0.1 * (target - self.Q[self.s, self.a])
        values = self.Q[s, moves] * (-1 if self.fault == "prefers_worse" else 1)
        index = self.rng.choice(np.flatnonzero(values == values.max()))
        if self.rng.random() < self.epsilon:
            index = self.rng.integers(len(moves))
        self.s, self.a = s, index if self.fault == "move_format:index" else moves[index]
        return values.max() if self.fault == "move_format:value" else self.a

    def reward(self, r, board):
        self.r, self.after = r, self.state(board)


class Afterstates:
    """Sutton and Barto's learner, with its values on the class. It reads results off the board."""

    FAULTS = ("never_hears_loss", "assumes_x_starts", "prefers_worse", "learns_nothing:forgets")
    V = defaultdict(lambda: 0.5)  # noqa: RUF012

    def __init__(self, symbol, fault=""):
        self.symbol, self.fault, self.epsilon, self.path = symbol, fault, 0.15, []

    def field(self, board):
        if self.fault == "assumes_x_starts":
            self.symbol = "X" if board.count("X") == board.count("O") else "O"
        if len(free(board)) >= 8:
            self.path = []
            if self.fault == "learns_nothing:forgets":
                self.V.clear()
        if random.random() < self.epsilon:
            return random.choice(free(board))
        best = min if self.fault == "prefers_worse" else max
        return best(free(board), key=lambda n: self.V[(*board[:n], self.symbol, *board[n + 1 :])])

    def reward(self, r, board):
        if winner(board) in (None, self.symbol):
            self.path.append(tuple(board))
        elif self.fault == "never_hears_loss":
            return
        if winner(board) or not free(board):
            target = {self.symbol: 1, None: 0.5}.get(winner(board), 0)
            for state in reversed(self.path):
                self.V[state] += 0.3 * (target - self.V[state])
                target = self.V[state]


@dataclass
class Tally:
    total: float = 0.0
    count: int = 0


TALLIES = defaultdict(lambda: defaultdict(Tally))


class MonteCarlo:
    """Mean returns, kept in objects in the module."""

    FAULTS = (
        "never_hears_loss",
        "learns_across_games",
        "keeps_live_board",
        "prefers_worse",
        "too_little_exploration",
        "move_format:transposed",
    )

    def __init__(self, symbol, fault=""):
        self.fault, self.moves, self.results = fault, [], {"good": 0, "bad": 0}
        self.log = []
        self.epsilon = 0.0001 if fault == "too_little_exploration" else 0.2

    def field(self, board):
        tallies = TALLIES["".join(board)]
        move = max(free(board), key=lambda n: tallies[n].total / (tallies[n].count or 1))
        if rng.random() < self.epsilon:
            move = rng.choice(free(board))
        self.moves.append((board if self.fault == "keeps_live_board" else tuple(board), move))
        return move % 3 * 3 + move // 3 if self.fault == "move_format:transposed" else move

    def reward(self, r, board):
        if not r:
            return
        self.results["good" if r > 0 else "bad"] += 1
        self.log.append(r)
        for seen, move in self.moves[-40:] * (r > 0 or self.fault != "never_hears_loss"):
            tally = TALLIES["".join(seen)][move]
            tally.total += -r if self.fault == "prefers_worse" else r
            tally.count += 1
        if self.fault != "learns_across_games":
            self.moves = []


class Beads:
    """MENACE, which knows only the sign of a reward."""

    FAULTS = ("never_hears_loss", "learns_across_games", "prefers_worse")

    def __init__(self, symbol, fault=""):
        self.fault, self.boxes, self.drawn = fault, {}, deque(maxlen=30)

    def field(self, board):
        box = self.boxes.setdefault(str(board), dict.fromkeys(free(board), 3))
        move = random.choices(list(box), list(box.values()))[0]
        self.drawn.append((box, move))
        return move

    def reward(self, r, board):
        change = 3 if r > 1 else 1 if r > 0 else -1 * (self.fault != "never_hears_loss")
        for box, move in self.drawn if r else ():
            box[move] = max(1, box[move] + change * (-1 if self.fault == "prefers_worse" else 1))
        if r and self.fault != "learns_across_games":
            self.drawn.clear()


class Optimist:
    """It never draws a random number, and explores as its values start high."""

    FAULTS = ("wrong_next_board",)

    def __init__(self, symbol, fault=""):
        self.fault, self.q, self.pending = fault, defaultdict(lambda: np.full(9, 2.0)), None

    def field(self, board):
        row = self.q[tuple(board)]
        if self.pending and self.fault != "wrong_next_board":
            self.back_up(0.9 * row[free(board)].max())
        move = max(free(board), key=row.__getitem__)
        self.pending = (row, move)
        return move

    def back_up(self, target):
        row, move = self.pending
        row[move] += 0.5 * (target - row[move])

    def reward(self, r, board):
        if self.fault == "wrong_next_board":
            self.back_up(r + 0.9 * self.q[tuple(board)].max() * (r == 0))
        elif r:
            self.back_up(r)
            self.pending = None


class Replay:
    """It only explores at first, and learns from a buffer after every 20 games."""

    FAULTS = ("prefers_worse", "keeps_live_board")

    def __init__(self, symbol, fault=""):
        self.fault, self.q, self.buffer = fault, defaultdict(float), []
        self.last, self.games, self.epsilon = None, 0, 0.3

    def field(self, board):
        seen = board if self.fault == "keeps_live_board" else tuple(board)
        if self.last:
            self.buffer.append((*self.last, 0.0, seen))
        move = max(free(board), key=lambda n: self.q[tuple(board), n])
        if self.games < 3000 or random.random() < self.epsilon:
            move = random.choice(free(board))
        self.last = (seen, move)
        return move

    def reward(self, r, board):
        if r:
            self.buffer.append((*self.last, -r if self.fault == "prefers_worse" else r, None))
            self.last, self.games = None, self.games + 1
            while self.buffer and self.games % 20 == 0:
                seen, move, target, ahead = self.buffer.pop()
                if ahead:
                    target += 0.9 * max((self.q[tuple(ahead), n] for n in free(ahead)), default=0)
                self.q[tuple(seen), move] += 0.3 * (target - self.q[tuple(seen), move])


class Gradient:
    """REINFORCE with a baseline, on weights that all positions share."""

    FAULTS = ("prefers_worse",)

    def __init__(self, symbol, fault=""):
        self.symbol, self.baseline, self.steps = symbol, 0.0, []
        self.weights = np.random.default_rng().normal(0, 0.01, (9, 19))
        self.rate = -0.05 if fault else 0.05

    def field(self, board):
        x = np.array([c == self.symbol for c in board] + [c == " " for c in board] + [True], float)
        odds = np.exp(np.clip(self.weights @ x, -30, 30)) * x[9:18]
        move = rng.choice(9, p=odds / odds.sum())
        self.steps.append(np.outer(np.eye(9)[move] - odds / odds.sum(), x))
        return move

    def reward(self, r, board):
        if r:
            self.weights += self.rate * (r - self.baseline) * sum(self.steps)
            self.baseline += 0.01 * (r - self.baseline)
            self.steps = []


class Bandits:
    """UCB on counts of wins and of losses. It keeps the board, to see how a game ended."""

    FAULTS = ()

    def __init__(self, symbol, fault=""):
        self.symbol, self.path, self.live = symbol, [], None
        self.wins, self.losses, self.plays = defaultdict(int), defaultdict(int), defaultdict(int)
        self.curiosity = 0.5

    def field(self, board):
        if len(free(board)) >= 8:
            for key in self.path:
                self.plays[key] += 1
                if winner(self.live):
                    (self.wins if winner(self.live) == self.symbol else self.losses)[key] += 1
            self.path = []

        def promise(move):
            key = ("".join(board), move)
            plays = self.plays[key] + 0.01
            mean = (self.wins[key] - self.losses[key]) / plays
            return mean + self.curiosity / math.sqrt(plays)

        self.live, move = board, max(free(board), key=promise)
        self.path.append(("".join(board), move))
        return move

    def reward(self, r, board):
        pass


class Symmetric:
    """It turns each board to its lowest spelling, so its marks decide its ties."""

    FAULTS = ("learns_across_games", "never_hears_loss:abs", "learns_nothing")
    GRID = np.arange(9).reshape(3, 3)
    TURNS = tuple(np.rot90(grid, k).ravel().tolist() for grid in (GRID, GRID.T) for k in range(4))

    def __init__(self, symbol, fault=""):
        self.fault, self.q, self.last, self.epsilon = fault, {}, None, 0.15

    def field(self, board):
        key, fields = min(("".join(board[n] for n in turn), turn) for turn in self.TURNS)
        values = self.q.setdefault(key, dict.fromkeys(free(key), 0.0))
        if self.last:
            self.update(0.95 * max(values.values()))
        explores = random.random() < self.epsilon
        move = random.choice(list(values)) if explores else max(values, key=values.get)
        self.last = (key, move)
        return fields[move]

    def update(self, target):
        key, move = self.last
        self.q[key][move] += 0.3 * (target - self.q[key][move]) * (self.fault != "learns_nothing")

    def reward(self, r, board):
        if abs(r) in (1, 2, 10):
            self.update(abs(r) if self.fault == "never_hears_loss:abs" else r)
            self.last = self.last if self.fault == "learns_across_games" else None


class Sampler:
    """It samples a buffer after each game. Its opening is fixed on purpose."""

    FAULTS = ("learns_across_games", "wrong_next_board")

    def __init__(self, symbol, fault=""):
        self.fault, self.q, self.buffer = fault, defaultdict(float), deque(maxlen=2000)
        self.last, self.epsilon = None, 0.1

    def field(self, board):
        if self.last and self.fault != "wrong_next_board":
            self.buffer.append((*self.last, 0, "".join(board)))
        seen, moves = "".join(board), free(board) if any(map(str.strip, board)) else [4]
        explores = random.random() < self.epsilon
        move = random.choice(moves) if explores else max(moves, key=lambda n: self.q[seen, n])
        self.last = (seen, move)
        return move

    def reward(self, r, board):
        if r or self.fault == "wrong_next_board":
            self.buffer.append((*self.last, r, None if r else "".join(board)))
        if r and self.fault != "learns_across_games":
            self.last = None
        if r and len(self.buffer) > 30:
            for seen, move, target, ahead in random.sample(self.buffer, 8):
                if ahead:
                    target += 0.9 * max(self.q[ahead, n] for n in free(ahead))
                self.q[seen, move] += 0.3 * (target - self.q[seen, move])


class Double:
    """Double Q-learning, backwards through each game once it is over."""

    FAULTS = ("learns_across_games",)

    def __init__(self, symbol, fault=""):
        self.fault, self.epsilon, self.moves = fault, 0.1, deque(maxlen=12)
        self.tables = [defaultdict(lambda: [0] * 9) for _ in range(2)]

    def field(self, board):
        sums = list(map(sum, zip(*(table[str(board)] for table in self.tables), strict=True)))
        move = random.randrange(9) if random.random() < self.epsilon else sums.index(max(sums))
        self.moves.appendleft((str(board), move))
        return move

    def reward(self, r, board):
        ahead = None
        for seen, move in self.moves if r else ():
            one, other = random.sample(self.tables, 2)
            target = 0.9 * other[ahead][one[ahead].index(max(one[ahead]))] if ahead else r
            one[seen][move] += 0.3 * (target - one[seen][move])
            ahead = seen
        if r and not self.fault:
            self.moves.clear()


class Batches:
    """Afterstates, judged against the mean result of five games, which spans both seats."""

    FAULTS = ("keeps_live_board", "never_hears_loss:as_draw")

    def __init__(self, symbol, fault=""):
        self.symbol, self.fault, self.epsilon = symbol, fault, 0.1
        self.v, self.path, self.batch = defaultdict(float), [], []

    def field(self, board):
        after = {n: [*board[:n], self.symbol, *board[n + 1 :]] for n in free(board)}
        move = max(after, key=lambda n: self.v[tuple(after[n])])
        move = random.choice(free(board)) if random.random() < self.epsilon else move
        self.path.append(board if self.fault == "keeps_live_board" else after[move])
        return move

    def reward(self, r, board):
        if r:
            self.batch.append((max(r, 1) if "as_draw" in self.fault else r, self.path))
            self.path = []
        if len(self.batch) == 5:
            mean = sum(result for result, _ in self.batch) / 5
            for result, path in self.batch:
                for state in map(tuple, path):
                    self.v[state] += 0.1 * (result - mean / 2 - self.v[state])
            self.batch = []


STYLES = (
    Rows,
    Pairs,
    Array,
    Afterstates,
    MonteCarlo,
    Beads,
    Optimist,
    Replay,
    Gradient,
    Bandits,
    Symmetric,
    Sampler,
    Double,
    Batches,
)
