"""Gathers a target's grades, and concludes what is wrong with it."""

from dataclasses import replace
from statistics import fmean

from tttlab.agents.minimax import minimax_policy
from tttlab.course.probes.examination import TIMEOUT, Examination, examine
from tttlab.course.probes.training import SKILLED
from tttlab.errors import LabError
from tttlab.exact.faults import CODES, Finding
from tttlab.exact.mistakes import Mistake, mistakes
from tttlab.files import scratch_folder
from tttlab.findings.history import from_history
from tttlab.findings.outlook import outlook
from tttlab.findings.results import Diagnosis, Judgement, SeatGrade
from tttlab.findings.seats import seat_grade, wins_minus_losses
from tttlab.findings.tactics import from_policy
from tttlab.invocation import command_line
from tttlab.players import Target
from tttlab.players.course_class import file_setup, is_run_of_class, run_setup

_WEIGHED_MISTAKES = 10_000  # of each seat, the costliest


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
    if target.agent.estimated and is_run_of_class(target):
        return int(target.params[f"{target.side}.samples"])
    return target.reading.samples if target.reading else None


def _untrained_note(target: Target) -> str:
    return (
        "The grade is that of a new, untrained instance. The probes told it of its losses, which "
        "the course's loop does not. To train it so, run:\n  "
        + command_line("check", target.pinned, "--train", "20000")
    )


def _is_trained_here(target: Target) -> bool:
    """A run of one's own loop has no such param."""
    return f"{target.side}._target_" in target.params


def _has_history(target: Target) -> bool:
    """A player that never learns counts no visits."""
    return _is_trained_here(target) and target.agent.visits is not None


def _causes(
    target: Target, seats: list[SeatGrade], by_seat: dict[int, list[Mistake]], probed: list[Finding]
) -> list[Finding]:
    """What the probes and the record of its training show of a target that can be beaten."""
    if fmean(wins_minus_losses(seat.against_random) for seat in seats) > SKILLED:
        # It has learned in its run, which may have been longer than the probes.
        probed = [each for each in probed if each.code != "learns_nothing"]
    return probed + (from_history(target, by_seat) if _has_history(target) else [])


def _from_symptoms(
    target: Target, seats: list[SeatGrade], by_seat: dict[int, list[Mistake]], unbeaten: bool
) -> Judgement:
    """A policy shows only symptoms, which are no news while training goes well."""
    learns = _has_history(target) or target.agent.values is not None or not _is_trained_here(target)
    if not (target.run and learns):
        return Judgement(from_policy(target))
    more_games, text = outlook(
        target, seats, [each for found in by_seat.values() for each in found]
    )
    found = from_policy(target) if more_games is False and not unbeaten else []
    return Judgement([each for each in found if each.code != "slow_win"], text, more_games)


def _judgement(
    target: Target, seats: list[SeatGrade], by_seat: dict[int, list[Mistake]], timeout: float
) -> Judgement:
    unbeaten = not any(seat.proofs.refutation for seat in seats)
    examination = _examined(target, timeout, unbeaten)
    probed, failure = (examination.findings, examination.failure) if examination else ([], None)
    causes = probed if unbeaten else _causes(target, seats, by_seat, probed)

    if unbeaten and causes:
        found = Judgement(causes, "The grade is that of games which X starts.")
    elif target.reading and target.reading.untrained:
        found = Judgement(causes, _untrained_note(target) if examination and not unbeaten else None)
    else:
        found = Judgement(causes) if causes else _from_symptoms(target, seats, by_seat, unbeaten)
    opening = None
    if not found.findings and (examination or _has_history(target)):
        opening = f"No fault found{' by the probes that finished' if failure else ''}."
    elif examination and not (causes or failure):
        opening = "The probes found no fault in how it learns."
    verdict = " ".join(filter(None, [opening, found.verdict])) or None
    return Judgement(_ranked(found.findings), verdict, found.more_games_help, failure)


def _on_search(target: Target) -> tuple[str, ...]:
    if target.params.get(f"{target.side}._target_") != "tttlab.alphazero":
        return ()
    if float(count := target.params.get(f"{target.side}.eval_simulations", "0")):
        return (f"It is graded with a search of {count} simulations.",)
    return ("It is graded without its search. To add that, pass --set eval_simulations=100.",)


def diagnose(
    target: Target, against: Target | None = None, *, timeout: float = TIMEOUT
) -> Diagnosis:
    """`timeout` bounds the probes of a Python class, in seconds."""
    if target.side == "opponent" and target.params.get("opponent") == "self":
        target = replace(target, side="agent")
    game, perfect = target.game, minimax_policy(target.game)
    made = {at: mistakes(game, target.agent.policy, at, _WEIGHED_MISTAKES) for at in target.seats}
    grades = {seat: seat_grade(target, seat, made[seat], perfect, against) for seat in made}
    by_seat = {seat: found.costliest for seat, found in made.items()}
    return Diagnosis(
        target=target.title,
        game=game,
        seats=(grades.get(0), grades.get(1)),
        opponent=against.title if against else None,
        reading=target.reading,
        notes=target.notes if target.reading else _on_search(target),
        estimated=target.estimated,
        samples=_samples(target),
        judgement=_judgement(target, list(grades.values()), by_seat, timeout),
    )
