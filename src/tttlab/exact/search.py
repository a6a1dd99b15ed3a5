"""A search of every game that a policy can be led into."""

from collections.abc import Iterator

from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.tables import (
    FORFEIT,
    INVALID,
    LEGAL,
    LOSS,
    MOVER,
    OFF_BOARD,
    OPEN,
    OUTCOME,
    SUCCESSOR,
    Policy,
)


def lines(policy: Policy, seat: int) -> Iterator[tuple[int, list[int]]]:
    """Each position that some opponent can bring about, with a way there. Shortest first."""
    queue: list[tuple[int, list[int]]] = [(0, [])]
    seen = {0}
    for position, line in queue:
        yield position, line
        if position >= OPEN:
            continue
        own_turn = MOVER[position] == seat
        moves = (policy if own_turn else LEGAL)[position].nonzero()[0].tolist()
        if own_turn and position == 0 and opening_forfeit(policy):
            queue.append((FORFEIT, [OFF_BOARD]))
        for move in moves:
            following = int(SUCCESSOR[position, move])
            if following not in seen:
                seen.add(following)
                queue.append((following, [*line, move]))


def turns_reached(policy: Policy, seat: int) -> Iterator[int]:
    """The positions in which the policy can be made to move."""
    return (at for at, _ in lines(policy, seat) if at < OPEN and MOVER[at] == seat)


def losing_line(policy: Policy, seat: int) -> list[int] | None:
    """A shortest game that ends in the policy's loss or invalid move. None proves there is none."""
    for position, line in lines(policy, seat):
        if position >= OPEN and OUTCOME[position, seat] in (LOSS, INVALID):
            return line
    return None
