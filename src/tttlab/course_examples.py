"""Q-learners written for the course's protocol, which differ only in when they update.

tttlab agent=python agent.source=tttlab.course_examples:NextTurn agent.eval_attrs.epsilon=0
"""

import numpy as np

from tttlab.course.protocol import Player

rng = np.random.default_rng(0)


class QPlayer(Player):
    def __init__(
        self, symbol: str, alpha: float = 0.1, gamma: float = 0.9, epsilon: float = 0.1
    ) -> None:
        super().__init__(symbol)
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon
        self.q: dict[str, list[float]] = {}
        self.last: tuple[list[str], int] | None = None  # the board and move that await an update

    def values(self, board: list[str]) -> list[float]:
        return self.q.setdefault("".join(board), [0.0] * len(board))

    def field(self, board: list[str]) -> int:
        best = max(values := self.values(board))
        choices = [field for field, value in enumerate(values) if value == best]
        if self.epsilon and rng.random() < self.epsilon:
            choices = list(range(len(board)))
        # With epsilon 0 it draws nothing, so its policy can be graded exactly.
        move = choices[int(rng.random() * len(choices))] if self.epsilon else choices[0]
        self.last = (list(board), move)
        return move

    def update(self, target: float) -> None:
        if self.last is not None:
            board, move = self.last
            values = self.values(board)
            values[move] += self.alpha * (target - values[move])
            self.last = None


class AtOnce(QPlayer):
    """Updates inside `reward`, from a board on which it is not to move. So nothing flows back."""

    def reward(self, r: float, board: list[str]) -> None:
        self.update(r + self.gamma * max(self.values(board)))


class NextTurn(QPlayer):
    """Updates at its own next turn, which is right. But a lost game gives it no next turn."""

    def field(self, board: list[str]) -> int:
        same_game = self.last is not None and board.count(" ") == self.last[0].count(" ") - 2
        if same_game:
            self.update(self.gamma * max(self.values(board)))
        return super().field(board)

    def reward(self, r: float, board: list[str]) -> None:
        if r != 0:  # the game is over; with tell_result=true and a loss reward, a loser hears too
            self.update(r)
