"""Probes of whether one game's boards or rewards reach the values of the game before."""

import random
from itertools import combinations

from tttlab.course.probes.instance import (
    GameLog,
    Instance,
    Opponent,
    Setup,
    losing_move,
    random_move,
)
from tttlab.course.probes.memory import KEY, Changes, changes, spelled, table_of
from tttlab.course.probes.training import Games, negated, with_rewards
from tttlab.course.probes.values import (
    TRIES,
    WARM_UP,
    TablePaths,
    ending_text,
    play_until,
    traced_changes,
    up_to_second_move,
    within,
)
from tttlab.exact.faults import Finding, inline
from tttlab.game.tables import OUTCOMES

_TRIALS = 3


def _opening_with(first: int, then: Opponent) -> Opponent:
    def opponent(position: int, rng: random.Random) -> int:
        return then(position, rng) if position else first

    return opponent


_OPENERS = (
    _opening_with(4, losing_move),
    _opening_with(0, random_move),
    _opening_with(1, losing_move),
)
_FORGET = (
    "Forget the last move, and any list of moves, when a game ends: the end has no next board. "
    "If no reward says so, a board with at most one mark shows that a new game has begun."
)


def _takes_in_next_board(
    setup: Setup, tables: TablePaths, outcome: str, trial: int
) -> Finding | None:
    """After the same game, begin the next on different boards."""
    results = []
    for opener in _OPENERS:
        instance = Instance(setup)
        for number in range(WARM_UP):
            # A reward for each step soon gives each of the openings a value of its own.
            kind = number % len(_OPENERS)
            instance.rewards = with_rewards(setup, step=(kind + 1) / 4).rewards
            up_to_second_move(instance, 1, _OPENERS[kind])
            instance.rewards = setup.rewards
            instance.play(1, _OPENERS[kind])  # for a class that knows only the usual rewards
        if not (games := play_until(instance, outcome, 0, trial * TRIES)):
            return None
        before = instance.memory()
        instance.open(1, opener)
        results.append(
            (instance.game.turns[0].board, within(tables, changes(before, instance.memory())))
        )
    for (board, one), (other_board, other) in combinations(results, 2):
        for path in sorted(one.keys() & other.keys()):
            (was, new), (_, other_new) = one[path], other[path]
            # A new item of a list is a note of the move just made.
            if new != other_new and (was is not None or KEY in dict(path)):
                return Finding(
                    "learns_across_games",
                    f"{ending_text(games[-1])} Then {spelled(path)} went from {was or 0:.3g} to "
                    f"{new:.3g} if the next game began on {inline(board)}, and to {other_new:.3g} "
                    f"if it began on {inline(other_board)}.",
                    _FORGET,
                )
    return None


def _takes_in_next_reward(
    setup: Setup, tables: TablePaths, outcome: str, trial: int
) -> Finding | None:
    """The result of a game in the second seat must change the same values after any other game."""

    def effect(with_earlier: bool) -> tuple[Changes, Games, GameLog]:
        memories = []
        for twin in (negated(setup, *OUTCOMES), setup):
            instance = Instance(setup)
            earlier = play_until(instance, outcome, 0, trial * TRIES) if with_earlier else []
            instance.rewards = twin.rewards
            later = instance.play(1, losing_move, seed=trial)
            memories.append(instance.memory())
        return within(tables, changes(*memories)), earlier, later

    (alone, _, game), (both, earlier, same_game) = effect(False), effect(True)
    if not (alone and earlier and game == same_game and alone.keys() < both.keys()):
        return None
    path = min(both.keys() - alone.keys())
    opposite, true = both[path]
    return Finding(
        "learns_across_games",
        f"{ending_text(earlier[-1])} The result of the next game, in the other seat, still changed "
        f"the values of earlier ones: {spelled(path)} became {true:.3g} with that result's reward, "
        f"and {opposite or 0:.3g} with its opposite.",
        _FORGET,
    )


def learns_across_games(setup: Setup, tables: TablePaths, outcome: str) -> Finding | None:
    """Whether anything of the next game reaches the values of one that ended so."""
    for probe in (_takes_in_next_reward, _takes_in_next_board):
        found: list[Finding] = []
        misses = 0
        while misses < _TRIALS - 1:  # a trial can miss by chance, but hardly hit by chance
            if finding := probe(setup, tables, outcome, len(found) + misses):
                found.append(finding)
            misses += not finding
            if len(found) == _TRIALS:
                return found[0]
    return None


def replays_across_games(setup: Setup, tables: TablePaths) -> Finding | None:
    """The seats share no position, so a reward in the second must reach no value of the first."""
    for games in (151, 41):  # primes, so that a batch of games comes to hold both seats
        first, second = [0] * games, [1] * games
        own = traced_changes(setup, first, 0)
        # Shared weights and baselines carry a reward to later games too. A leak goes only back.
        alone, ahead = traced_changes(setup, second, 1), traced_changes(setup, second + first, 1)
        back = traced_changes(setup, [0, 1] * games, 1)
        if own is None or alone is None or ahead is None or back is None:
            continue
        shared = set(map(table_of, own.keys() & (alone | ahead).keys()))
        if leaks := own.keys() & within(tables - shared, back).keys():
            return Finding(
                "learns_across_games",
                f"{spelled(min(leaks))} is a value of the first seat. Yet it changed with the "
                "reward for wins in the second seat, when such games followed its own.",
                _FORGET,
            )
        break
    return None
