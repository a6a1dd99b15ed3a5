"""Play against an agent in the terminal: one move a line, v for its values, q to quit."""

import random
import sys
from collections import Counter
from collections.abc import Sequence

from tttlab.commands import boards
from tttlab.commands.main import DONE, INTERRUPTED
from tttlab.commands.targets import add_target_arguments, load_target, resolving
from tttlab.commands.terminal import Parser, say
from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.findings.seats import own_values
from tttlab.game import rules
from tttlab.game.boards import position_of
from tttlab.game.rules import TICTACTOE
from tttlab.training.snapshot import Snapshot


class _Match:
    """A person and an agent, game after game."""

    def __init__(self, agent: Snapshot, seat: int, show_values: bool) -> None:
        self._agent, self._seat, self._show_values = agent, seat, show_values
        self._game, self._noun = agent.game, boards.move_noun(agent.game)
        self._taken = "full" if agent.game.gravity else "taken"
        self._results: Counter[str] = Counter()

    def score(self) -> str:
        you, agent, draws, invalid = (self._results[n] for n in ("you", "agent", "draw", "invalid"))
        forfeits = f", invalid moves by the agent {invalid}" if invalid else ""
        return f"Score: you {you}, agent {agent}, draws {draws}{forfeits}."

    def play_game(self) -> None:
        print(f"\nGame {self._results.total() + 1}. You are {rules.MARKS[self._seat]}.")
        board = self._game.start
        while not self._game.is_over(board):
            own_turn = rules.turn(board) % 2 == self._seat
            move = self._ask(board) if own_turn else self._agent_move(board)
            if move not in self._game.legal_moves(board):
                chosen = f"no {self._noun}"
                if move < self._game.moves:
                    chosen = f"{self._noun} {move}, which is {self._taken}"
                self._end(board, "invalid", f"Invalid move: the agent chose {chosen}.")
                return
            if not own_turn:
                print(f"The agent takes {move}.")
            board = self._game.after(board, move)
        if self._game.winner(board) is None:
            self._end(board, "draw", "A draw.")
        elif self._game.winner(board) == rules.MARKS[self._seat]:
            self._end(board, "you", "You win.")
        else:
            self._end(board, "agent", "The agent wins.")

    def _end(self, board: str, result: str, message: str) -> None:
        self._results[result] += 1
        print(f"\n{self._drawn(board)}\n\n{message} {self.score()}")

    def _drawn(self, *grids: Sequence[str]) -> str:
        return boards.side_by_side([boards.drawn(self._game, cells) for cells in grids], gap=6)

    def _agent_move(self, board: str) -> int:
        position = position_of(self._game, board)
        assert position is not None
        chances = self._agent.policy[position].tolist()
        if self._show_values:
            blocks = boards.preferences(
                self._game, board, chances, own_values(self._agent, position)
            )
            print(f"\n{boards.side_by_side(blocks)}\n")
        no_move = opening_forfeit(self._agent.policy) if position == 0 else 0.0
        return random.choices(range(len(chances) + 1), [*chances, no_move])[0]

    def _ask(self, board: str) -> int:
        """Raise EOFError when the person leaves."""
        free = [str(field) for field in self._game.legal_moves(board)]
        fields = [" "] * len(board)
        for move in free:
            fields[self._game.field_of(board, int(move))] = move
        print(f"\n{self._drawn(board, fields)}\n")
        while True:
            print(f"Your {self._noun}: ", end="", flush=True, file=sys.stderr)
            line = sys.stdin.readline()
            answer = line.strip().lstrip("\ufeff").lower()
            if not sys.stdin.isatty() or not line:
                say(answer)
            if not line or answer in ("q", "quit", "exit"):
                raise EOFError
            if answer in free:
                return int(answer)
            if answer == "v":
                self._show_values = not self._show_values
                say(f"The agent's values are now {'shown' if self._show_values else 'hidden'}.")
            else:
                problem = f"That is no {self._noun}."
                if answer in map(str, range(self._game.moves)):
                    problem = f"{self._noun.capitalize()} {answer} is {self._taken}."
                say(f"{problem} Type one of {', '.join(free)}, or v for values, or q to quit.")


def run(arguments: list[str]) -> int:
    parser = Parser("play", __doc__)
    add_target_arguments(parser)
    parser.add_argument("--seat", choices=rules.SEATS, help="yours (default: first)")
    parser.add_argument("--values", action="store_true", help="show the agent's values as it moves")
    options = parser.parse_args(arguments)
    target = load_target(options.target, **resolving(options, [options.target]))
    seat = rules.SEATS.index(options.seat) if options.seat else 1 - target.seats[-1]
    if 1 - seat not in target.seats:
        raise InputError(
            f"{target.title} covers only the {rules.SEATS[seat]} seat. "
            f"Use --seat {rules.SEATS[1 - seat]}."
        )

    estimate = " Its moves follow an estimate of its policy." if target.agent.estimated else ""
    print(f"You play against {target.title}.{estimate}")
    if target.game != TICTACTOE:
        print(f"The game is {target.game}: {target.game.description}.")
    noun = boards.move_noun(target.game)
    print(f"Type a {noun}'s number, v to show or hide the agent's values, or q to quit.")
    match = _Match(target.agent, seat, options.values)
    try:
        while True:
            match.play_game()
            if seat == 1 and not target.agent.policy[0].any():
                raise EOFError  # it forfeits at once, so the person would never get a turn
    except (EOFError, KeyboardInterrupt) as leaving:
        print(f"\n{match.score()}")
        return DONE if isinstance(leaving, EOFError) else INTERRUPTED
