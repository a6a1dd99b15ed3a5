"""Three Q-learners for the course's protocol. They differ only in when they update.

tttlab agent=python agent.source=examples/course_players.py:NextTurn agent.eval_attrs.epsilon=0
"""

import numpy as np

from tttlab import Player

rng = np.random.default_rng(0)


class QPlayer(Player):
    def __init__(self, symbol, alpha=0.1, gamma=0.9, epsilon=0.1):
        super().__init__(symbol)
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon
        self.q = {}
        self.last = None  # the board and the move that still await their update

    def values(self, board):
        return self.q.setdefault("".join(board), [0.0] * 9)

    def field(self, board):
        values = self.values(board)
        move = int(rng.integers(9)) if rng.random() < self.epsilon else values.index(max(values))
        self.last = (list(board), move)
        return move

    def update(self, target):
        board, move = self.last
        values = self.values(board)
        values[move] += self.alpha * (target - values[move])


class AtOnce(QPlayer):
    """Updates inside `reward`. The board there is the opponent's to move on, so it has no values
    for it, and nothing ever flows back from later moves."""

    def reward(self, r, board):
        self.update(r + self.gamma * max(self.values(board)))


class NextTurn(QPlayer):
    """Updates at its own next turn, which is right. But a lost game gives it no next turn."""

    def field(self, board):
        if self.last is not None and board.count(" ") == self.last[0].count(" ") - 2:
            self.update(self.gamma * max(self.values(board)))
        return super().field(board)

    def reward(self, r, board):
        # Only the end of a game has a reward. With tell_result=true, this hears of losses too.
        if r != 0 and self.last is not None:
            self.update(r)
            self.last = None
