"""Many targets at once: graded on all cores, and shown or saved with a row each."""

import csv
import os
import re
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from tttlab.commands.diagnosis import print_diagnosis
from tttlab.commands.terminal import print_table, progress_bar
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.files import written
from tttlab.findings.results import Diagnosis, SeatGrade
from tttlab.game.tables import SEATS
from tttlab.reporting.labels import percent

_LONGEST_STEM = 200  # bytes: most file systems allow a name 255


def grade_all(names: list[str], grade: Callable[[str], Diagnosis]) -> list[Diagnosis]:
    """Users' code runs in workers, so threads are enough to keep every core busy."""
    waiting, done = iter(enumerate(names)), SimpleQueue[tuple[int, Diagnosis | Exception]]()

    def work() -> None:
        for number, name in waiting:
            try:
                done.put((number, grade(name)))
            except Exception as error:
                done.put((number, error))

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for _ in range(cores or 1):  # daemons, so that Ctrl-C does not wait for a slow bot
        threading.Thread(target=work, daemon=True).start()
    results: dict[int, Diagnosis] = {}
    with progress_bar() as show:
        while len(results) < len(names):
            show(f"Graded {len(results)} of {len(names)}", len(results) / len(names))
            try:
                number, result = done.get(timeout=0.2)  # Windows cannot interrupt an endless wait
            except Empty:
                continue
            if isinstance(result, Exception):
                raise result
            results[number] = result
    return [results[number] for number in range(len(names))]


def _result_cells(grade: SeatGrade | None, *, is_against: bool) -> list[str]:
    """Its wins, and its losses with its invalid moves."""
    if not (grade and (results := grade.against if is_against else grade.against_random)):
        return ["", ""]
    return [percent(results["win"]), percent(results["loss"] + results["invalid"])]


def _proof_word(result: Diagnosis) -> str:
    """Whether it keeps the game's value."""
    if result.error:
        return "not graded"
    if any(grade.proofs.refutation for grade in result.graded.values()):
        return "no"
    if result.estimated:
        return "no loss found"
    return "yes" if all(result.seats) else f"in the {next(iter(result.graded))} seat"


def _shown_row(result: Diagnosis) -> list[str]:
    cells = [result.target]
    for grade in result.seats:
        cells += _result_cells(grade, is_against=bool(result.opponent))
    remarks = ["untrained"] if result.reading and result.reading.untrained else []
    remarks += ["estimated"] if result.estimated else []
    remarks += [finding.code for finding in result.judgement.findings[:1]]
    return [*cells, _proof_word(result), ", ".join(remarks)]


def _print_standings(results: list[Diagnosis]) -> None:
    standings = [(each.standing, each.target) for each in results if each.standing]
    rows = [
        [str(each.rank), target, *map(percent, (each.win, each.draw, each.loss))]
        for each, target in sorted(standings, key=lambda pair: pair[0].rank)
    ]
    print()
    print_table(["rank", "target", "win", "draw", "loss"], rows, text_columns=(1,))
    print(
        "Each meets every other in both seats, and plays at random in one that it does not cover."
    )


def print_rows(results: list[Diagnosis], proof: str) -> None:
    outcomes = [f"{name} {outcome}" for name in SEATS for outcome in ("win", "loss")]
    headings = ["target", *outcomes, proof, "remarks"]
    print_table(headings, map(_shown_row, results), text_columns=(0, 5, 6))
    opponent = "the --against player" if any(each.opponent for each in results) else "random"
    print(f"Results are against {opponent}. A loss here includes an invalid move.")
    if any(result.standing for result in results):
        _print_standings(results)
    for result in results:
        if result.error:
            print(f"\n{result.error}")
        elif result.notes:
            print("\n  ".join([f"\n{result.target}", *result.notes]))


def _row(diagnosis: Diagnosis) -> dict[str, Any]:
    result = diagnosis.as_json()
    row: dict[str, Any] = {"target": diagnosis.target}
    for name in SEATS:
        found = result[name] or {}
        row |= {f"{name}_{key}": found.get(key) for key in (*SEAT_OUTCOMES, "unbeatable")}
        row |= {f"{name}_against_{k}": v for k, v in (found.get("against") or {}).items()}
    return row | {
        "exploitability": diagnosis.exploitability,
        "estimated": diagnosis.estimated,
        "findings": " ".join(finding.code for finding in diagnosis.judgement.findings),
        "reading": diagnosis.reading and str(diagnosis.reading),
        "notes": " ".join(diagnosis.notes),
        "error": diagnosis.error,
        **{f"{name}_optimal": (result[name] or {}).get("optimal") for name in SEATS},
        "untrained": diagnosis.reading and diagnosis.reading.untrained,
        **{f"tournament_{key}": value for key, value in (result["standing"] or {}).items()},
    }


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a file's name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def write_rows(results: list[Diagnosis], path: Path) -> None:
    rows = [{key: _as_text(cell) for key, cell in _row(result).items()} for result in results]
    columns = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_feedback(results: dict[str, Diagnosis], folder: Path) -> None:
    """For each target, a file that is named after it, with what `check` says of it alone."""
    taken: set[str] = set()
    for name, result in results.items():
        stem = re.sub(r"[^\w.-]+", "_", name).strip("._-")
        stem = stem.encode(errors="replace")[-_LONGEST_STEM:].decode(errors="ignore")
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        with (
            written(folder / f"{stem}.txt") as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
            redirect_stdout(file),
        ):
            if result.error:
                print(result.error)
            else:
                print_diagnosis(result)
