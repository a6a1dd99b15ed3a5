"""All that `check` says about a target, as plain data."""

from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import Any

from tttlab.agents.minimax import minimax_policy
from tttlab.course.probes.examination import TIMEOUT, Examination, examine
from tttlab.course.probes.training import SKILLED
from tttlab.errors import LabError
from tttlab.exact.faults import CODES, Finding
from tttlab.exact.mistakes import Mistake
from tttlab.exact.outcomes import chances
from tttlab.files import scratch_folder
from tttlab.findings.history import from_history
from tttlab.findings.outlook import outlook
from tttlab.findings.readings import alternatives, falls_short
from tttlab.findings.seats import common_mistakes, seat_diagnosis, wins_minus_losses
from tttlab.findings.tactics import from_policy
from tttlab.game.rules import SEATS
from tttlab.invocation import command_line
from tttlab.targets import Target
from tttlab.targets.course_class import file_setup, is_run_of_class, run_setup


def _examined(target: Target, timeout: float, unbeaten: bool) -> Examination | None:
    """None if there is no class to probe."""
    is_run = is_run_of_class(target) and target.agent.visits is not None  # else it is frozen
    if not (is_run or target.files) or (is_run and unbeaten):
        return None
    with scratch_folder() as folder:
        try:
            setup = (run_setup if is_run else file_setup)(target, folder)
        except LabError as error:
            return Examination(failure=str(error))
        return examine(setup, target.side, timeout, unbeaten) if setup else None


def _ranked(found: list[Finding]) -> list[Finding]:
    """The first of each code."""
    by_code = {finding.code: finding for finding in reversed(found)}
    return [by_code[code] for code in CODES if code in by_code]


def _samples(target: Target) -> int | None:
    if not target.agent.estimated:
        return None
    if is_run_of_class(target):
        return int(target.params[f"{target.side}.samples"])
    return (target.reading or {}).get("samples")


def _untrained_note(target: Target) -> str:
    return (
        "The grade is that of a new, untrained instance. The probes told it of its losses, which "
        "the course's loop does not. To train it so, run:\n  "
        + command_line("check", target.pinned, "--train", "20000")
    )


def _judgement(
    target: Target, seats: list[dict[str, Any]], by_seat: dict[int, list[Mistake]], timeout: float
) -> dict[str, Any]:
    # A run of one's own loop has no such param, and a player that never learns keeps no numbers.
    is_trained_here = f"{target.side}._target_" in target.params
    has_history = is_trained_here and target.agent.visits is not None
    has_learnt = has_history or target.agent.values is not None or not is_trained_here
    unbeaten = not any(map(falls_short, seats))
    examination = _examined(target, timeout, unbeaten)
    found = examination.findings if examination else []
    failure = examination.failure if examination else None
    if not unbeaten:
        if fmean(map(wins_minus_losses, seats)) > SKILLED:
            # It has learned in its run, which may have been longer than the probes.
            found = [each for each in found if each.code != "learns_nothing"]
        if has_history:
            found += from_history(target, by_seat)

    more_games, verdict, has_cause = None, [], bool(found)
    is_untrained = (target.reading or {}).get("untrained", bool(examination and not target.run))
    if unbeaten and found:
        verdict.append("The grade is that of games which X starts.")
    elif examination and is_untrained and not unbeaten:
        verdict.append(_untrained_note(target))
    # A policy shows only symptoms, which are no news if a cause is known or training goes well.
    if not found and target.run and has_learnt:
        more_games, text = outlook(target, seats, list(chain(*by_seat.values())))
        verdict.append(text)
        if more_games is False and not unbeaten:
            found = [each for each in from_policy(target) if each.code != "slow_win"]
    elif not found and not is_untrained:
        found = from_policy(target)
    if not found and (examination or has_history):
        verdict.insert(0, f"No fault found{' by the probes that finished' if failure else ''}.")
    elif examination and not (has_cause or failure):
        verdict.insert(0, "The probes found no fault in how it learns.")
    return {
        "reading": target.reading and target.reading | {"untrained": is_untrained},
        "findings": [finding._asdict() for finding in _ranked(found)],
        "verdict": " ".join(verdict) or None,
        "more_games_help": more_games,
        "probe_failure": failure,
    }


def diagnose(
    target: Target, against: Target | None = None, *, timeout: float = TIMEOUT
) -> dict[str, Any]:
    """`timeout` bounds the probes of a Python class, in seconds."""
    if target.side == "opponent" and target.params.get("opponent") == "self":
        target = replace(target, side="agent")
    agent = target.agent
    by_seat = {seat: common_mistakes(target, seat) for seat in target.seats}
    perfect = minimax_policy(target.game)
    seats = {seat: seat_diagnosis(target, seat, found, perfect) for seat, found in by_seat.items()}
    judgement = _judgement(target, list(seats.values()), by_seat, timeout)

    hint = next((f"{each['evidence']} {each['mend']}" for each in judgement["findings"]), None)
    for seat, found in seats.items():
        found["hint"] = hint
        if against:
            meets = 1 - seat in against.seats
            found["against"] = (
                chances(target.game, agent.policy, against.agent.policy, seat) if meets else None
            )
    exploited = [found["exploitability"] for found in seats.values()]
    grades = {name: seats.get(seat) for seat, name in enumerate(SEATS)}
    return {
        "target": target.title,
        "game": target.game.name,
        **grades,
        "alternatives": alternatives(target, grades),
        **({"opponent": against.title} if against else {}),
        "estimated": agent.estimated,
        "samples": _samples(target),
        "exploitability": fmean(exploited) if len(seats) == len(SEATS) else None,
        **judgement,
    }
