"""Probes of where a reward goes. Each watches the numbers that a class keeps.

No probe knows the form of a table. The values are those numbers that depend on a reward.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from tttlab.exact.faults import Finding, inline
from tttlab.findings import play_probes
from tttlab.findings.memory import INDEX, KEY, Changes, Memory, Path, changes, spelled, table_of
from tttlab.findings.play_probes import TRAINING, Story, negated, plays_alike, repaid
from tttlab.findings.pupil import (
    MOVED,
    OVER,
    PAID,
    Opponent,
    Pupil,
    Record,
    Setup,
    careless,
    generous,
)
from tttlab.game.tables import OUTCOMES

_TRIES = 300  # games in which a wanted outcome must come up
_WARM_UP = 120
_TRIALS = 3
_MANY = 20
_TABLE_SIZE = 5  # with fewer entries than this it may be a tally of results
_TRACE = 1e-9

Tables = set[Path | None]


def _until(pupil: Pupil, outcome: str, seat: int, start: int = 0) -> Story:
    """Play until a game ends so. If none does, the story is empty."""
    games = []
    for seed in range(start, start + _TRIES):
        opponent = generous if outcome == "win" and seed % 2 == 0 else careless
        games.append(pupil.play(seat, opponent, seed))
        if games[-1].outcome == outcome:
            return games
    return []


def _up_to_second_move(
    pupil: Pupil, seat: int, opponent: Opponent, seed: int | None = None
) -> None:
    list(islice(pupil.steps(seat, opponent, seed), len((MOVED, PAID, MOVED))))


def _difference(one: Memory, other: Memory) -> set[Path]:
    return {path for path in changes(one, other) | changes(other, one) if table_of(path)}


def _within(tables: Tables, found: Changes) -> Changes:
    return {path: change for path, change in found.items() if table_of(path) in tables}


def _bookkeeping(setup: Setup) -> Tables:
    """Tallies, which stay small; logs, which are flat and grow; and notes of the current game."""
    pupil = Pupil(setup)
    before = pupil.memory()
    for number in range(_WARM_UP):
        pupil.play(number % 2, generous if number % 4 < 2 else careless)
    _up_to_second_move(pupil, 0, generous)
    after = pupil.memory()
    _until(pupil, "win", 0)
    pupil.open(0)
    gone = after.keys() - pupil.memory().keys()

    sizes: Counter[Path | None] = Counter()
    books: Tables = set()
    for path, leaf in after.items():
        table = table_of((*path, *[(INDEX, 0)] * np.ndim(leaf)))
        sizes[table] += np.size(leaf)
        is_log = not table_of(path) and np.size(leaf) > np.size(before.get(path, ()))
        if is_log or (path in gone and KEY not in dict(path)):
            books.add(table)
    return books | {table for table, size in sizes.items() if size < _TABLE_SIZE}


def _traced(setup: Setup, seats: list[int], seat: int) -> Changes | None:
    """What moves if a win in one seat pays a trace more. None if that alters a game."""
    plain, marked = Pupil(setup), Pupil(setup)
    more = repaid(setup, win=(setup.rewards["win"] or 0.0) + _TRACE)
    for number, each in enumerate(seats):
        marked.rewards = (more if each == seat else setup).rewards
        seed = seats[:number].count(each)
        opponent = generous if seed % 4 else careless  # wins soon flow back along its few lines
        if plain.play(each, opponent, seed) != marked.play(each, opponent, seed):
            return None
    return {
        path: (old, new)
        for path, (old, new) in changes(plain.memory(), marked.memory()).items()
        if table_of(path) and abs(new - (old or 0)) < _TRACE * len(seats)
    }


def value_tables(setup: Setup) -> tuple[Tables, Tables]:
    """The tables that the reward for a win changes, and the buffers that hold it as it came."""

    def after_a_win(setup: Setup) -> Memory:
        _until(pupil := Pupil(setup), "win", 0)
        pupil.open(1)
        return pupil.memory()

    traced = _traced(setup, [0] * _WARM_UP, 0) or {}
    learned = {
        table_of(path)
        for path, (old, new) in traced.items()
        if KEY in dict(path) or abs(new - (old or 0) - _TRACE) > _TRACE / 100
    }
    paid, books = after_a_win(setup), _bookkeeping(setup)
    buffers = set(map(table_of, traced)) - learned - books
    books |= buffers
    # A class that reads the result off the board needs only to be called.
    for twin in (negated(setup, "win"), repaid(setup, win=None)):
        if tables := learned.union(map(table_of, _difference(paid, after_a_win(twin)))) - books:
            return tables, buffers
    return set(), buffers


def wrong_next_board(setup: Setup, tables: Tables) -> Finding | None:
    """Make all results depend on the first move, and see whether that move's value notices."""
    size = setup.rewards["win"] or 1.0

    def tipped(tip: float, times: int) -> tuple[Memory, int]:
        pupil = Pupil(repaid(setup, step=tip))
        for _ in range(times):
            _up_to_second_move(pupil, 0, generous, seed=0)
        return pupil.memory(), pupil.game.turns[0].move

    # A buffer must fill before it is replayed, and a punished opening would not be repeated.
    for other_tip, times in ((-size, 1), (2 * size, _WARM_UP)):
        (one, opening), (other, _) = tipped(size, times), tipped(other_tip, times)
        if entries := {path for path in _difference(one, other) if table_of(path) in tables}:
            break
    else:  # it waits for the end of the game
        return None

    punished = repaid(setup, win=-size, draw=-size, loss=-size).rewards

    def play(pupil: Pupil, number: int, favoured: bool) -> int:
        if number > TRAINING * 0.9:
            pupil.stop_exploring()
        steps = pupil.steps(0, generous, seed=number * (number % 2))  # 0 repeats the opening
        next(steps)
        pupil.seed(number)
        move = pupil.game.turns[0].move
        pupil.rewards = setup.rewards if (move == opening) == favoured else punished
        list(steps)
        return move

    lucky, unlucky = Pupil(setup), Pupil(setup)
    wins = differing = later_differing = 0
    for number in range(TRAINING):
        move = play(lucky, number, favoured=True)
        wins += move == opening and lucky.game.outcome == "win"
        differing += move != play(unlucky, number, favoured=False)
        if differing > TRAINING / 50:  # a few may, if epsilon falls with every move
            return None
        later_differing += lucky.game != unlucky.game
    good = lucky.memory()
    if min(wins, later_differing - differing) < _MANY or entries & _difference(
        good, unlucky.memory()
    ):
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


def _opening_with(first: int, then: Opponent) -> Opponent:
    def opponent(position: int, rng: random.Random) -> int:
        return then(position, rng) if position else first

    return opponent


_OPENERS = (_opening_with(4, generous), _opening_with(0, careless), _opening_with(1, generous))
_FORGET = (
    "Forget the last move, and any list of moves, when a game ends: the end has no next board. "
    "If no reward says so, a board with at most one mark shows that a new game has begun."
)


def _ending(game: Record) -> str:
    last = game.turns[-1]
    end = f"a {game.outcome} on {inline(game.end)}"
    return f"It took {last.move} on {inline(last.board)}, and the game ended in {end}."


def _takes_in_next_board(setup: Setup, tables: Tables, outcome: str, trial: int) -> Finding | None:
    """After the same game, begin the next on different boards."""
    results = []
    for opener in _OPENERS:
        pupil = Pupil(setup)
        for number in range(_WARM_UP):
            # A reward for each step soon gives each of the openings a value of its own.
            kind = number % len(_OPENERS)
            pupil.rewards = repaid(setup, step=(kind + 1) / 4).rewards
            _up_to_second_move(pupil, 1, _OPENERS[kind])
            pupil.rewards = setup.rewards
            pupil.play(1, _OPENERS[kind])  # for a class that knows only the usual rewards
        if not (games := _until(pupil, outcome, 0, trial * _TRIES)):
            return None
        before = pupil.memory()
        pupil.open(1, opener)
        results.append(
            (pupil.game.turns[0].board, _within(tables, changes(before, pupil.memory())))
        )
    for (board, one), (other_board, other) in combinations(results, 2):
        for path in sorted(one.keys() & other.keys()):
            (was, new), (_, other_new) = one[path], other[path]
            # A new item of a list is a note of the move just made.
            if new != other_new and (was is not None or KEY in dict(path)):
                return Finding(
                    "learns_across_games",
                    f"{_ending(games[-1])} Then {spelled(path)} went from {was or 0:.3g} to "
                    f"{new:.3g} if the next game began on {inline(board)}, and to {other_new:.3g} "
                    f"if it began on {inline(other_board)}.",
                    _FORGET,
                )
    return None


def _takes_in_next_reward(setup: Setup, tables: Tables, outcome: str, trial: int) -> Finding | None:
    """The result of a game in the second seat must change the same values after any other game."""

    def effect(with_earlier: bool) -> tuple[Changes, Story, Record]:
        memories = []
        for twin in (negated(setup, *OUTCOMES), setup):
            pupil = Pupil(setup)
            earlier = _until(pupil, outcome, 0, trial * _TRIES) if with_earlier else []
            pupil.rewards = twin.rewards
            later = pupil.play(1, generous, seed=trial)
            memories.append(pupil.memory())
        return _within(tables, changes(*memories)), earlier, later

    (alone, _, game), (both, earlier, same_game) = effect(False), effect(True)
    if not (alone and earlier and game == same_game and alone.keys() < both.keys()):
        return None
    path = min(both.keys() - alone.keys())
    opposite, true = both[path]
    return Finding(
        "learns_across_games",
        f"{_ending(earlier[-1])} The result of the next game, in the other seat, still changed "
        f"the values of earlier ones: {spelled(path)} became {true:.3g} with that result's reward, "
        f"and {opposite or 0:.3g} with its opposite.",
        _FORGET,
    )


def learns_across_games(setup: Setup, tables: Tables, outcome: str) -> Finding | None:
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


def replays_across_games(setup: Setup, tables: Tables) -> Finding | None:
    """The seats share no position, so a reward in the second must reach no value of the first."""
    for games in (151, 41):  # primes, so that a batch of games comes to hold both seats
        first, second = [0] * games, [1] * games
        own = _traced(setup, first, 0)
        # Shared weights and baselines carry a reward to later games too. A leak goes only back.
        alone, ahead = _traced(setup, second, 1), _traced(setup, second + first, 1)
        back = _traced(setup, [0, 1] * games, 1)
        if own is None or alone is None or ahead is None or back is None:
            continue
        shared = set(map(table_of, own.keys() & (alone | ahead).keys()))
        if leaks := own.keys() & _within(tables - shared, back).keys():
            return Finding(
                "learns_across_games",
                f"{spelled(min(leaks))} is a value of the first seat. Yet it changed with the "
                "reward for wins in the second seat, when such games followed its own.",
                _FORGET,
            )
        break
    return None


def _endings(pupil: Pupil, outcome: str, since: str) -> Iterator[tuple[Record, Changes]]:
    """Games in the second seat that end so, with what changes up to its next game's first move."""
    for _ in range(TRAINING):
        before: Memory = {}
        for step in pupil.steps(1, careless):
            if step == since:
                before = pupil.memory()
        game, following = pupil.game, pupil.steps(0, careless)
        next(following)
        if game.outcome == outcome:
            yield game, changes(before, pupil.memory())
        list(following)


def _unheard_loss(setup: Setup, tables: Tables) -> Record | None:
    """A lost game that changed no value, if that is the rule."""
    # A punishment shows at once. Anything milder shows only on values that have risen before.
    is_punished = setup.tell_result and (setup.rewards["loss"] or 0) < 0
    pupil = Pupil(setup)
    for number in range(1 if is_punished else TRAINING):
        pupil.play(number % 2)
    losses = list(islice(_endings(pupil, "loss", OVER), 12 if is_punished else 30))
    unheard = [game for game, found in losses if not _within(tables, found)]
    if len(losses) < 10 or len(unheard) < (len(losses) / 2 if is_punished else len(losses)):
        return None

    # It may keep losses in a table of their own.
    routine = {
        table_of(path) for _, found in islice(_endings(pupil, "win", MOVED), 3) for path in found
    }
    entries: dict[Path | None, set[Path]] = defaultdict(set)
    for path in (path for _, found in losses for path in found):
        entries[table_of(path)].add(path)
    others = entries.keys() - tables - routine - {None}
    return None if any(len(entries[table]) >= _TABLE_SIZE for table in others) else unheard[0]


def never_hears_loss(
    setup: Setup, games: Story, tables: Tables, side: str, runs_on: bool
) -> Finding | None:
    """`runs_on` says that it takes the game after a loss for a part of the lost one."""
    loss = setup.rewards["loss"] or 0.0
    told = replace(repaid(setup, loss=loss if loss < 0 else -2.0), tell_result=True)
    if game := _unheard_loss(setup, tables):
        if setup == told and not plays_alike(repaid(setup, loss=3 * loss), games):
            return None  # it keeps the loss in a place that is out of sight
        effect = f"{_ending(game)} None of its values changed."
    elif runs_on and not setup.tell_result:
        effect = f"{_ending(_until(Pupil(setup), 'loss', 0)[-1])} It went on as if it had not."
    elif not (effect := play_probes.takes_losses_lightly(setup, games, told)):
        return None
    if not setup.tell_result:
        cause = "`reward` is called only after its own moves, so it never hears of a loss."
    else:
        why = "and took that for no punishment" if loss < 0 else "which is no punishment"
        cause = f"It was called with reward({loss:g}, board), {why}."

    settings = [f"{side}.tell_result=true"] * (not setup.tell_result)
    settings += ["rewards.loss=-2"] * (loss >= 0)
    mends = [f"Train with {' '.join(settings)}."] if settings else []
    if not setup.tell_result:
        mends.append("In a loop of your own, call the loser's `reward` too.")
    if not settings or _unheard_loss(told, tables):
        mends.append(
            "Let `reward` learn from a negative r, which comes in a second call for the same move: "
            "keep the last move until then."
        )
    evidence = f"Losses are not punished. {effect} {cause}"
    return Finding("never_hears_loss", evidence, " ".join(mends))
