"""Findings from a policy alone, whatever made it. The rates are exact, the causes only likely."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.ceilings import ceilings
from tttlab.exact.faults import Finding, either, inline
from tttlab.exact.mistakes import has_forks
from tttlab.exact.outcomes import chances, reach_against_random
from tttlab.findings.seats import wins_minus_losses
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import Rules
from tttlab.game.solver import minimax_values
from tttlab.game.tables import SEATS, WIN, Game, Policy, legal, tables_of
from tttlab.players import Target
from tttlab.reporting.labels import percent
from tttlab.training.sizes import is_large

Mask = NDArray[np.bool_]
_SOMETIMES, _OFTEN = 0.02, 0.1  # shares of the occasions for a mistake
_CAUSES = {
    "invalid_moves": "it chooses among all fields and not only the free ones, or it counts them "
    "in another way than the board does.",
    "learns_nothing": "it has no strategy yet, it is untrained, it reads its table under another "
    "key than it writes, it always explores, or its search scores all moves alike.",
    "prefers_worse": "a sign or a side is swapped: min for max, a reward of the wrong sign, or a "
    "search that scores the board for the other mark.",
    "one_seat": "it has trained in one seat only, or its code takes its mark or its turn as fixed.",
    "misses_wins": "it does not look for a winning move first, or its list of lines has a gap. A "
    "learner may need more games.",
    "ignores_threats": "it does not look at the opponent's reply, or its list of lines has a gap. "
    "A learner may never be told of its losses, or need more games.",
    "allows_forks": "it looks only one reply ahead, or its search is cut short. A learner may need "
    "more games, or an opponent that sets forks.",
    "slow_win": "all wins score the same. It loses nothing by this. To win at once, subtract the "
    "depth from a win's score, or discount.",
}
_EXPLORES = "it knows a better move, but still explores, or draws its move by weights."
_GUESSES = "it leaves its move to chance where it sees no win and no threat."
_TACTICAL = ("misses_wins", "ignores_threats", "allows_forks", "slow_win")
_GROSS = ("invalid_moves", "learns_nothing", "prefers_worse", "misses_wins", "ignores_threats")


class _Rate(NamedTuple):
    """How often it makes a kind of move where it could, in games against random."""

    own: float
    at_random: float  # of a random move in the same positions
    example: str
    is_drawn: bool = False  # mostly where it has several moves
    is_slip: bool = False  # mostly where another move is over twice as likely


class _Fault(NamedTuple):
    code: str
    habit: str
    rate: _Rate

    @property
    def usual_cause(self) -> str:
        if self.code in _TACTICAL and self.rate.is_slip:
            return _EXPLORES
        if self.code == "allows_forks" and self.rate.is_drawn:
            return _GUESSES
        return _CAUSES[self.code]


class _Seat:
    def __init__(self, game: Game, policy: Policy, seat: int) -> None:
        tables, reach = tables_of(game), reach_against_random(game, policy, seat)
        self._game, self._whole_policy, self._seat = game, policy, seat
        self._rows = rows = np.flatnonzero(reach[: tables.open] * (tables.mover == seat))
        self._reach, self._policy, self._legal = reach[rows], policy[rows], legal(game, rows)

        after, values = tables.successor[rows, : game.moves], minimax_values(game, rows)
        self._wins = self._legal & (tables.outcome[after, seat] == WIN)
        self._errs = self._legal & (values < values.max(axis=1, keepdims=True))
        self._can_win = self._wins.any(axis=1, keepdims=True)
        other_can_win = (tables.outcome[tables.successor, 1 - seat] == WIN).any(axis=1)
        other_can_win &= tables.mover != seat
        self._lets_win = (after < tables.open) & other_can_win[after.clip(max=tables.open - 1)]
        self._loses = self._errs & (values < 0) & ~self._can_win

    def _rate(self, moves: Mask, right: Mask | None = None) -> _Rate:
        could = self._reach * moves.any(axis=1)
        if not could.any():
            return _Rate(0.0, 0.0, "")
        made = could[:, None] * self._policy * moves
        at_random = could @ (moves.sum(axis=1) / self._legal.sum(axis=1))
        row, move = np.unravel_index(made.argmax(), made.shape)
        better = (self._legal & ~self._errs & ~moves if right is None else right)[row]
        board = inline(self._game.text(int(self._rows[row])), self._game)
        taken, others = (
            either(each, self._game) for each in ([int(move)], np.flatnonzero(better).tolist())
        )
        takes = "takes" if self._policy[row, move] == 1 else "may take"
        example = f"On {board} it {takes} {taken}, and not {others}."
        top = self._policy.max(axis=1, keepdims=True)
        return _Rate(
            made.sum() / could.sum(),
            at_random / could.sum(),
            example,
            is_drawn=made[self._policy < 1].sum() > made.sum() / 2,
            is_slip=made[self._policy < top / 2].sum() > made.sum() / 2,
        )

    def _blind_play(self, lead: float, rates: list[_Rate]) -> str:
        """How it plays, if that ignores the marks. `lead` is its score beyond a random player's."""
        order = np.cumsum(self._legal, axis=1)
        has_choice = self._reach * (order[:, -1] > 1)
        for name, moves in (("lowest", order == 1), ("highest", order == order[:, -1:])):
            same = (
                has_choice
                @ (self._policy * moves * self._legal).sum(axis=1)
                / (has_choice.sum() or 1)
            )
            if same > 0.97:
                return f"takes the {name} legal move {same:.0%} of the time"
        if abs(lead) < 0.05 and all(abs(r.own - r.at_random) < 0.05 for r in rates):
            return "wins, blocks and loses as often as a random player does"
        return ""

    def fault(self) -> _Fault | None:
        """Its most basic one."""
        own, lucky = (
            chances(self._game, policy, None, self._seat)
            for policy in (self._whole_policy, random_policy(self._game))
        )
        score, par = wins_minus_losses(own), wins_minus_losses(lucky)
        thrown = self._rate(self._errs & self._can_win, self._wins)
        unblocked = self._rate(self._loses & self._lets_win)
        forked = self._rate(self._loses & ~self._lets_win)
        slow = self._rate(self._legal & self._can_win & ~self._wins & ~self._errs, self._wins)
        if own["invalid"] > 0.01:
            habit = f"ends {own['invalid']:.0%} of its games with an invalid move"
            return _Fault("invalid_moves", habit, self._rate(~self._legal))
        if (self._policy * self._errs).any() and (
            habit := self._blind_play(score - par, [thrown, unblocked])
        ):
            return _Fault("learns_nothing", habit, self._rate(self._errs))
        if score < par - 0.1:
            habit = f"has {score:.0%} wins minus losses, where a random player has {par:.0%}"
            return _Fault("prefers_worse", habit, self._rate(self._errs))
        # The best play against random takes some risks on purpose.
        if score < ceilings(self._game, self._seat).wins_minus_losses - 0.005:
            if thrown.own > min(_OFTEN, max(_SOMETIMES, unblocked.own)):
                habit = f"throws away {thrown.own:.0%} of its wins in one"
                return _Fault("misses_wins", habit, thrown)
            if unblocked.own > _SOMETIMES:
                habit = f"takes wins, but ignores {unblocked.own:.0%} of the threats"
                return _Fault("ignores_threats", habit, unblocked)
            if has_forks(self._game) and unblocked.example and forked.own:
                habit = f"blocks, but allows {percent(forked.own)} of the forks that it could avoid"
                return _Fault("allows_forks", habit, forked)
        if slow.own > _SOMETIMES:
            habit = f"puts off {slow.own:.0%} of the wins in one that can wait"
            return _Fault("slow_win", habit, slow)
        return None


def _findings(game: Game, policy: Policy, seats: list[int]) -> list[Finding]:
    faults = {seat: found for seat in seats if (found := _Seat(game, policy, seat).fault())}
    gross = [seat for seat, fault in faults.items() if fault.code in _GROSS]
    findings = []
    for seat, fault in faults.items():
        code, cause = fault.code, fault.usual_cause
        evidence = f"In the {SEATS[seat]} seat it {fault.habit}. {fault.rate.example}"
        if len(seats) > 1 and gross == [seat] and code in ("learns_nothing", "prefers_worse"):
            code, cause = "one_seat", _CAUSES["one_seat"]
            evidence = f"It plays with sense in the {SEATS[1 - seat]} seat only. {evidence}"
        if not isinstance(game, Rules) or game.misere:
            cause = cause.replace(", or its list of lines has a gap", "")
        findings.append(Finding(code, evidence, f"Look first for the usual cause: {cause}"))
    return findings


def from_policy(target: Target) -> list[Finding]:
    """A game with millions of positions gets none."""
    return (
        [] if is_large(target.game) else _findings(target.game, target.agent.policy, target.seats)
    )
