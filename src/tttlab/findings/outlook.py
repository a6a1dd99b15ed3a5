"""Whether more games would help a learner in which no fault is found."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tttlab.errors import LabError
from tttlab.exact.mistakes import Mistake
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.findings.history import share
from tttlab.findings.results import SeatGrade
from tttlab.findings.seats import wins_minus_losses
from tttlab.game.tables import SEATS
from tttlab.players import Target
from tttlab.reporting.labels import counted, percent
from tttlab.tracking.reading import load_curves

_SMALL = 0.005  # in wins minus losses
_FEW_TRIES = 10


def _rise(target: Target) -> tuple[int, float, float] | None:
    """An episode a third of the way or earlier, and its wins minus losses then and at the end."""
    assert target.run
    assert target.store
    prefix = "exact" if target.side == "agent" else "opponent_exact"
    try:
        curves = load_curves(target.store, target.run)
        grades = [{key: curves[f"{prefix}/{at}/{key}"] for key in SEAT_OUTCOMES} for at in SEATS]
    except (LabError, KeyError):  # the grade needs no curves
        return None
    own = curves["seed"] == target.seed
    episodes = curves["episode"][own]
    scores = np.mean([wins_minus_losses(grade)[own] for grade in grades], axis=0)
    early = int((episodes <= target.agent.episodes / 3).sum()) - 1
    return None if early < 0 else (int(episodes[early]), scores[early], scores[-1])


def _risks(target: Target, second: SeatGrade) -> str:
    safe = second.ceilings.most_wins_unbeaten
    if second.value or second.against_random["win"] <= safe + 1e-9:
        return ""
    text = (
        f" It takes risks that pay against random: above {percent(safe)} wins in the second seat, "
        "a policy must sometimes lose."
    )
    if f"{target.side}._target_" not in target.params:
        return text
    fixes = []
    if float(target.params["rewards.loss"]) > -20:
        fixes.append("rewards.loss=-20")
    if target.params["opponent"] == "random":
        fixes.append("opponent=minimax opponent.noise=0.3")
    return text + (f" For safety, try {' or '.join(fixes)}." if fixes else "")


def outlook(
    target: Target, seats: Sequence[SeatGrade], mistakes: Sequence[Mistake]
) -> tuple[bool | None, str]:
    """Whether more games would help, if that can be told, and why."""
    results = [seat.against_random for seat in seats]
    score = fmean(map(wins_minus_losses, results))
    gap = fmean(seat.ceilings.wins_minus_losses for seat in seats) - score
    if gap < _SMALL:
        text = "More games would not help: it is within half a point of the best against random."
        return False, text + (_risks(target, seats[-1]) if 1 in target.seats else "")
    if all(seat.proofs.optimal for seat in seats):
        return False, "It needs no more games: no opponent can hold it below the game's value."

    visits, rise = target.agent.visits, _rise(target)
    invalid = ""
    if any(each["invalid"] > each["loss"] for each in results):
        invalid = " It still makes invalid moves, which choosing among free fields would end."
    if rise:
        then, before, after = rise
        trend = (
            f"its wins minus losses went from {percent(before)} after {counted(then, 'game')} to "
            f"{percent(after)} after {target.agent.episodes:,}"
        )
        if after - before > _SMALL:
            return True, f"More games would help: {trend}.{invalid}"
    if visits is not None:
        thin = share(
            mistakes, lambda each: visits[each.position, each.right_moves].max() < _FEW_TRIES
        )
        if thin > 0.5:
            return True, (
                f"More games would help: {thin:.0%} of the damage is done where it has tried no "
                f"right move {_FEW_TRIES} times yet.{invalid}"
            )
    if not rise:
        return None, "It has too few checkpoints to tell whether more games would help."
    advice = "A smaller step size or more exploration may."
    if target.agent.estimated and not any(".eval_attrs." in key for key in target.params):
        advice = f"It may still explore while it is graded: set {target.side}.eval_attrs.epsilon=0."
    return False, f"More games alone are unlikely to help: {trend}. {advice}"
