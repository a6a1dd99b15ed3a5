"""The probe of whether a result flows back to a game's earlier moves."""

from tttlab.course.probes.instance import Instance, Setup, losing_move
from tttlab.course.probes.memory import Memory, changes, spelled, table_of
from tttlab.course.probes.training import TRAINING, with_rewards
from tttlab.course.probes.values import WARM_UP, TablePaths, differing_entries, up_to_second_move
from tttlab.exact.faults import Finding

_MANY = 20


def wrong_next_board(setup: Setup, tables: TablePaths) -> Finding | None:
    """Make all results depend on the first move, and see whether that move's value notices."""
    size = setup.rewards["win"] or 1.0

    def tipped(tip: float, times: int) -> tuple[Memory, int]:
        instance = Instance(with_rewards(setup, step=tip))
        for _ in range(times):
            up_to_second_move(instance, 0, losing_move, seed=0)
        return instance.memory(), instance.game.turns[0].move

    # A buffer must fill before it is replayed, and a punished opening would not be repeated.
    for other_tip, times in ((-size, 1), (2 * size, WARM_UP)):
        (one, opening), (other, _) = tipped(size, times), tipped(other_tip, times)
        if entries := {path for path in differing_entries(one, other) if table_of(path) in tables}:
            break
    else:  # it waits for the end of the game
        return None

    punished = with_rewards(setup, win=-size, draw=-size, loss=-size).rewards

    def play(instance: Instance, number: int, favoured: bool) -> int:
        if number > TRAINING * 0.9:
            instance.stop_exploring()
        steps = instance.steps(0, losing_move, seed=number * (number % 2))  # 0 repeats the opening
        next(steps)
        instance.seed(number)
        move = instance.game.turns[0].move
        instance.rewards = setup.rewards if (move == opening) == favoured else punished
        list(steps)
        return move

    lucky, unlucky = Instance(setup), Instance(setup)
    wins = differing = later_differing = 0
    for number in range(TRAINING):
        move = play(lucky, number, favoured=True)
        wins += move == opening and lucky.game.outcome == "win"
        differing += move != play(unlucky, number, favoured=False)
        if differing > TRAINING / 50:  # a few may, if epsilon falls with every move
            return None
        later_differing += lucky.game != unlucky.game
    good = lucky.memory()
    has_noticed = entries & differing_entries(good, unlucky.memory())
    if has_noticed or min(wins, later_differing - differing) < _MANY:
        return None
    entry = min(entries)
    value = changes({}, good).get(entry, (None, 0.0))[1]
    return Finding(
        "wrong_next_board",
        f"No result flows back to earlier moves. It opened with {opening} and went on to win "
        f"{wins:,} times, and that move's value, {spelled(entry)}, was then {value:.3g}. It was "
        "exactly the same when all those games were punished.",
        "The board that `reward` gets is the opponent's to move on, and has no values. Update a "
        "move in the next call of `field`, from the best value of that board, with a gamma above "
        "0. Update in `reward` only when the game is over.",
    )
