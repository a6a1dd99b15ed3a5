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

from tttlab.bots.reading import flags
from tttlab.commands.diagnosis import (
    RESULT_HEADINGS,
    print_diagnosis,
    print_readings,
    proof_word,
    result_cells,
)
from tttlab.commands.terminal import print_table, progress_bar
from tttlab.errors import LabError
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.files import written
from tttlab.game.rules import SEATS
from tttlab.reporting.labels import percent

Result = dict[str, Any]
_STANDING = ("rank", "win", "draw", "loss")


def grade_all(names: list[str], grade: Callable[[str], Result]) -> list[Result]:
    """Users' code runs in workers, so threads are enough to keep every core busy."""
    waiting, done = iter(enumerate(names)), SimpleQueue[tuple[int, Result | Exception]]()

    def work() -> None:
        for number, name in waiting:
            try:
                done.put((number, grade(name)))
            except LabError as error:
                nothing = dict.fromkeys(["reading", *SEATS, "estimated", "exploitability"])
                nothing |= {"findings": [], "alternatives": []}
                done.put((number, {"target": name, **nothing, "error": str(error)}))
            except Exception as error:
                done.put((number, error))

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for _ in range(cores or 1):  # daemons, so that Ctrl-C does not wait for a slow bot
        threading.Thread(target=work, daemon=True).start()
    results: dict[int, Result] = {}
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


def _shown_row(result: Result, *, is_against: bool) -> list[str]:
    if result["error"]:
        return [result["target"], *result_cells([None, None]), "not graded"]
    grades = [result[name] for name in SEATS]
    if is_against:
        grades = [grade and grade["against"] for grade in grades]
    proof = proof_word([result, *result["alternatives"]], estimated=result["estimated"])
    reading = result["reading"] or {}
    remarks = []
    if reading.get("untrained"):
        remarks.append("untrained")
    if result["estimated"]:
        remarks.append("estimated")
    if result["alternatives"]:
        remarks.append(f"1 of {1 + len(result['alternatives'])} readings")
    remarks += [finding["code"] for finding in result["findings"][:1]]
    return [
        result["target"],
        *result_cells(grades),
        proof,
        reading.get("basis", ""),
        ", ".join(remarks),
    ]


def _print_standings(results: list[Result]) -> None:
    ranked = sorted(results, key=lambda result: result["standing"]["rank"])
    rows = [
        [str(each["standing"]["rank"]), each["target"]]
        + [percent(each["standing"][outcome]) for outcome in _STANDING[1:]]
        for each in ranked
    ]
    print()
    print_table(["rank", "target", *_STANDING[1:]], rows, text_columns=(1,))
    print(
        "Each meets every other in both seats, and plays at random in one that it does not cover."
    )


def print_rows(results: list[Result], proof: str) -> None:
    is_against = any("opponent" in result for result in results)
    rows = [_shown_row(result, is_against=is_against) for result in results]
    headings = ["target", *RESULT_HEADINGS, proof, "basis", "remarks"]
    print_table(headings, rows, text_columns=(0, 5, 6, 7))
    opponent = "the --against player" if is_against else "random"
    print(f"Results are against {opponent}. A loss here includes an invalid move.")
    if entrants := [result for result in results if result.get("standing")]:
        _print_standings(entrants)
    for result in results:
        if result["error"]:
            print(f"\n{result['error'].partition(chr(10) + 'A few lines of glue')[0]}")
        elif result["alternatives"]:
            print(f"\n{result['target']} can be read in several ways. Against random:")
            print_readings(result)
        elif result["reading"] and result["reading"]["notes"]:
            print("\n  ".join([f"\n{result['target']}", *result["reading"]["notes"]]))


def _alternative_text(other: Result) -> str:
    cells = zip(RESULT_HEADINGS, result_cells([other[name] for name in SEATS]), strict=True)
    return f"With {other['flags']}: {', '.join(f'{name} {cell}' for name, cell in cells if cell)}."


def _row(result: Result) -> dict[str, Any]:
    row: dict[str, Any] = {"target": result["target"]}
    for name in SEATS:
        found = result[name] or {}
        row |= {f"{name}_{key}": found.get(key) for key in (*SEAT_OUTCOMES, "unbeatable")}
        row |= {f"{name}_against_{k}": v for k, v in (found.get("against") or {}).items()}
    reading = result["reading"]
    standing = {f"tournament_{key}": value for key, value in (result.get("standing") or {}).items()}
    return row | {
        "exploitability": result.get("exploitability"),
        "estimated": result["estimated"],
        "findings": " ".join(finding["code"] for finding in result["findings"]),
        "reading": reading and f"{reading['call']} {flags(reading)}",
        "notes": reading and " ".join(reading["notes"]),
        "error": result["error"],
        **{f"{name}_optimal": (result[name] or {}).get("optimal") for name in SEATS},
        "basis": reading and reading["basis"],
        "alternatives": " ".join(map(_alternative_text, result["alternatives"])),
        "untrained": reading and reading["untrained"],
        **standing,
    }


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a file's name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def write_rows(results: list[Result], path: Path) -> None:
    rows = [{key: _as_text(cell) for key, cell in _row(result).items()} for result in results]
    columns = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_feedback(results: dict[str, Result], folder: Path) -> None:
    """For each target, a file that is named after it, with what `check` says of it alone."""
    taken: set[str] = set()
    for name, result in results.items():
        stem = re.sub(r"[^\w.-]+", "_", name).strip("._-")[-200:]
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        with (
            written(folder / f"{stem}.txt") as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
            redirect_stdout(file),
        ):
            if result["error"]:
                print(result["error"])
            else:
                print_diagnosis(result)
