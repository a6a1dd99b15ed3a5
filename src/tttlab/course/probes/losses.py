"""The probe of whether a class learns from a lost game."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean

from tttlab.course.probes.instance import MOVED, OVER, GameLog, Instance, Setup, random_move
from tttlab.course.probes.memory import Changes, KeyPath, Memory, changes, table_of
from tttlab.course.probes.training import (
    LONG_TRAINING,
    TRAINING,
    Games,
    in_test,
    plays_alike,
    seats_ignoring_rewards,
    summary,
    train,
    with_rewards,
)
from tttlab.course.probes.values import TABLE_SIZE, TablePaths, ending_text, play_until, within
from tttlab.exact.faults import Finding

_MANY_LOSSES = 0.2  # in the second seat


def _loss_rate(games: Games) -> float:
    return fmean(game.outcome == "loss" for game in in_test(games, seat=1))


def _takes_losses_lightly(setup: Setup, games: Games, told: Setup) -> str:
    """What shows it in play, if anything. `told` are the same terms, with each loss punished."""
    if _loss_rate(games) < _MANY_LOSSES:
        return ""
    twins = (with_rewards(setup, loss=setup.rewards[other]) for other in ("draw", "win"))
    # One that needs no reward for a win may read its losses off the board too.
    if setup == told and (
        not any(plays_alike(twin, games) for twin in twins) or seats_ignoring_rewards(setup, games)
    ):
        return ""
    if _loss_rate(usual := in_test(train(setup, LONG_TRAINING, [1]))) < _MANY_LOSSES:
        return ""
    text = f"After {LONG_TRAINING:,} games in the second seat it {summary(usual)}."
    if setup == told:
        return f"{text} It plays just the same if a loss pays as much as a draw or a win."
    fixed = in_test(train(told, LONG_TRAINING, [1]))
    if _loss_rate(fixed) > _loss_rate(usual) / 2:
        return ""
    return f"{text} Punished for each loss, it {summary(fixed)}."


def _endings(instance: Instance, outcome: str, since: str) -> Iterator[tuple[GameLog, Changes]]:
    """Games in the second seat that end so, with what changes up to its next game's first move."""
    for _ in range(TRAINING):
        before: Memory = {}
        for step in instance.steps(1, random_move):
            if step == since:
                before = instance.memory()
        game, following = instance.game, instance.steps(0, random_move)
        next(following)
        if game.outcome == outcome:
            yield game, changes(before, instance.memory())
        list(following)


def _unheard_loss(setup: Setup, tables: TablePaths) -> GameLog | None:
    """A lost game that changed no value, if that is the rule."""
    # A punishment shows at once. Anything milder shows only on values that have risen before.
    is_punished = setup.tell_result and (setup.rewards["loss"] or 0) < 0
    instance = Instance(setup)
    for number in range(1 if is_punished else TRAINING):
        instance.play(number % 2)
    losses = list(islice(_endings(instance, "loss", OVER), 12 if is_punished else 30))
    unheard = [game for game, found in losses if not within(tables, found)]
    if len(losses) < 10 or len(unheard) < (len(losses) / 2 if is_punished else len(losses)):
        return None

    # It may keep losses in a table of their own.
    routine = {
        table_of(path) for _, found in islice(_endings(instance, "win", MOVED), 3) for path in found
    }
    entries: dict[KeyPath | None, set[KeyPath]] = defaultdict(set)
    for _, found in losses:
        for path in found:
            entries[table_of(path)].add(path)
    others = entries.keys() - tables - routine - {None}
    return None if any(len(entries[table]) >= TABLE_SIZE for table in others) else unheard[0]


def never_hears_loss(
    setup: Setup, games: Games, tables: TablePaths, side: str, runs_on: bool
) -> Finding | None:
    """`runs_on` says that it takes the game after a loss for a part of the lost one."""
    loss = setup.rewards["loss"] or 0.0
    told = replace(with_rewards(setup, loss=loss if loss < 0 else -2.0), tell_result=True)
    if game := _unheard_loss(setup, tables):
        if setup == told and not plays_alike(with_rewards(setup, loss=3 * loss), games):
            return None  # it keeps the loss in a place that is out of sight
        effect = f"{ending_text(game)} None of its values changed."
    elif runs_on and not setup.tell_result:
        lost = play_until(Instance(setup), "loss", 0)[-1]
        effect = f"{ending_text(lost)} It went on as if it had not."
    elif not (effect := _takes_losses_lightly(setup, games, told)):
        return None
    if not setup.tell_result:
        cause = "`reward` is called only after its own moves, so it never hears of a loss."
    else:
        why = "and took that for no punishment" if loss < 0 else "which is no punishment"
        cause = f"It was called with reward({loss:g}, board), {why}."

    settings = [] if setup.tell_result else [f"{side}.tell_result=true"]
    if loss >= 0:
        settings.append("rewards.loss=-2")
    fixes = [f"Train with {' '.join(settings)}."] if settings else []
    if not setup.tell_result:
        fixes.append("In a loop of your own, call the loser's `reward` too.")
    if not settings or _unheard_loss(told, tables):
        fixes.append(
            "Let `reward` learn from a negative r, which comes in a second call for the same move: "
            "keep the last move until then."
        )
    evidence = f"Losses are not punished. {effect} {cause}"
    return Finding("never_hears_loss", evidence, " ".join(fixes))
