"""Play against an agent in the terminal: one move a line, v for its values, q to quit."""

import random
import sys
import textwrap
from collections import Counter

from tttlab.commands import boards
from tttlab.commands.main import DONE, INTERRUPTED
from tttlab.commands.targets import add_target_arguments, load_target, resolving
from tttlab.commands.terminal import Parser, say
from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.findings.seats import own_values
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.game.tables import DRAW, LOSS, SEATS, WIN, legal_moves, tables_of
from tttlab.training.snapshot import Snapshot

_ENDINGS = {WIN: ("you", "You win."), DRAW: ("draw", "A draw."), LOSS: ("agent", "The agent wins.")}


class _Match:
    """A person and an agent, game after game."""

    def __init__(self, agent: Snapshot, seat: int, show_values: bool) -> None:
        self._agent, self._seat, self._show_values = agent, seat, show_values
        self._game, self._noun = agent.game, boards.move_noun(agent.game)
        self._illegal = boards.illegal_word(agent.game)
        self._results: Counter[str] = Counter()

    def score(self) -> str:
        you, agent, draws, invalid = (self._results[n] for n in ("you", "agent", "draw", "invalid"))
        forfeits = f", invalid moves by the agent {invalid}" if invalid else ""
        return f"Score: you {you}, agent {agent}, draws {draws}{forfeits}."

    def play_game(self) -> None:
        game, tables = self._game, tables_of(self._game)
        print(f"\nGame {self._results.total() + 1}. You are {boards.seat_name(game, self._seat)}.")
        position = 0
        while position < tables.open:
            own_turn = tables.mover[position] == self._seat
            move = self._ask(position) if own_turn else self._agent_move(position)
            if move not in legal_moves(game, position):
                chosen = f"no {self._noun}"
                if move < game.moves:
                    chosen = f"{self._noun} {game.move_names[move]}, which is {self._illegal}"
                self._end(position, "invalid", f"Invalid move: the agent chose {chosen}.")
                return
            if not own_turn:
                print(f"The agent takes {game.move_names[move]}.")
            position = tables.successor.item(position, move)
        self._end(position, *_ENDINGS[tables.outcome.item(position, self._seat)])

    def _end(self, position: int, result: str, message: str) -> None:
        self._results[result] += 1
        picture = boards.side_by_side([boards.drawn(self._game, position)])
        print(f"\n{picture}\n\n{message} {self.score()}")

    def _agent_move(self, position: int) -> int:
        chances = self._agent.policy[position].tolist()
        if self._show_values:
            values = own_values(self._agent, position)
            blocks = boards.preferences(self._game, position, chances, values)
            print(f"\n{boards.side_by_side(blocks)}\n")
        no_move = opening_forfeit(self._agent.policy) if position == 0 else 0.0
        return random.choices(range(len(chances) + 1), [*chances, no_move])[0]

    def _ask(self, position: int) -> int:
        """Raise EOFError when the person leaves."""
        game = self._game
        free = {str(game.move_names[move]): move for move in legal_moves(game, position)}
        options = textwrap.wrap(f"moves: {' '.join(free)}", 40)
        if isinstance(game, Rules):
            options = boards.by_move(game, position, {n: name for name, n in free.items()}, False)
        print(f"\n{boards.side_by_side([boards.drawn(game, position), options], gap=6)}\n")
        while True:
            print(f"Your {self._noun}: ", end="", flush=True, file=sys.stderr)
            line = sys.stdin.readline()
            answer = line.strip().lstrip("\ufeff").lower()
            if not sys.stdin.isatty() or not line:
                say(answer)
            if not line or answer in ("q", "quit", "exit"):
                raise EOFError
            if answer in free:
                return free[answer]
            if answer == "v":
                self._show_values = not self._show_values
                say(f"The agent's values are now {'shown' if self._show_values else 'hidden'}.")
            else:
                problem = f"That is no {self._noun}."
                if answer in map(str, game.move_names[:-1]):
                    problem = f"{self._noun.capitalize()} {answer} is {self._illegal}."
                say(f"{problem} Type one of {', '.join(free)}, or v for values, or q to quit.")


def run(arguments: list[str]) -> int:
    parser = Parser("play", __doc__)
    add_target_arguments(parser)
    parser.add_argument("--seat", choices=SEATS, help="yours (default: first)")
    parser.add_argument("--values", action="store_true", help="show the agent's values as it moves")
    options = parser.parse_args(arguments)
    target = load_target(options.target, **resolving(options, [options.target]))
    seat = SEATS.index(options.seat) if options.seat else 1 - target.seats[-1]
    if 1 - seat not in target.seats:
        raise InputError(
            f"{target.title} covers only the {SEATS[seat]} seat. Use --seat {SEATS[1 - seat]}."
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
            if seat != tables_of(target.game).mover[0] and not target.agent.policy[0].any():
                raise EOFError  # it forfeits at once, so the person would never get a turn
    except (EOFError, KeyboardInterrupt) as leaving:
        print(f"\n{match.score()}")
        return DONE if isinstance(leaving, EOFError) else INTERRUPTED
