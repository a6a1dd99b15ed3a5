"""Prints what `tttlab.findings.diagnose` found."""

import re
import textwrap
from typing import Any

from tttlab.bots.reading import flags
from tttlab.commands import boards
from tttlab.commands.targets import reading_line
from tttlab.commands.terminal import print_table
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.findings.readings import is_beaten
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import OUTCOMES
from tttlab.game.tictactoe import FIELDS, START
from tttlab.reporting.labels import ceiling_note, ceiling_text, counted, percent

_BOARDS_PER_ROW = 5
_WIDTH = 100
_Found = dict[str, Any]
_BASES = {
    "declared": "The flags or the format leave nothing open.",
    "played": "The program itself was played, and did what this reading says.",
    "inferred": "tttlab worked this reading out. The grade holds only if it is what you meant.",
}
RESULT_HEADINGS = [f"{name} {outcome}" for name in rules.SEATS for outcome in ("win", "loss")]


def result_cells(grades: list[_Found | None]) -> list[str]:
    """Under RESULT_HEADINGS. A loss includes an invalid move."""
    cells = []
    for grade in grades:
        cells += (
            [percent(grade["win"]), percent(grade["loss"] + grade["invalid"])]
            if grade
            else ["", ""]
        )
    return cells


def proof_word(readings: list[_Found], *, estimated: bool) -> str:
    """Whether it is unbeatable, taking these readings together."""
    beaten = [any(is_beaten(each[name]) for name in rules.SEATS if each[name]) for each in readings]
    if any(beaten):
        return "no" if all(beaten) else "depends on the reading"
    return "no loss found" if estimated else "yes"


def print_readings(diagnosis: _Found) -> None:
    """Side by side, under the flags in which they differ."""
    readings = [diagnosis | {"flags": flags(diagnosis["reading"])}, *diagnosis["alternatives"]]
    parts = [re.split(" (?=--)", each["flags"]) for each in readings]
    rows = [
        [
            " ".join(flag for flag in own if not all(flag in other for other in parts)),
            *result_cells([each[name] for name in rules.SEATS]),
            proof_word([each], estimated=diagnosis["estimated"]),
        ]
        for each, own in zip(readings, parts, strict=True)
    ]
    print_table(["flags", *RESULT_HEADINGS, "unbeatable"], rows, text_columns=(0, 5))


def print_diagnosis(diagnosis: _Found) -> None:
    print(diagnosis["target"])
    if reading := diagnosis["reading"]:
        print(reading_line(reading), _BASES[reading["basis"]], *reading["notes"], sep="\n")
    if diagnosis["alternatives"]:
        print("\n== Readings ==\n\nThe grade depends on what the file leaves open:\n")
        print_readings(diagnosis)
        print("\nAdd the flags of the right one. The figures below are those of the first.")
    if diagnosis["estimated"]:
        print("Its answers vary, so all of this is an estimate from samples of them.")
    for seat, name in enumerate(rules.SEATS):
        print(f"\n== {name.capitalize()} seat ({rules.MARKS[seat]}) ==\n")
        if diagnosis[name] is None:
            print("It does not cover this seat.")
        else:
            _print_seat(diagnosis[name], seat, diagnosis)
    _print_exploitability(diagnosis)
    if diagnosis["findings"] or diagnosis["verdict"]:
        print("\n== Findings ==")
    for rank, finding in enumerate(diagnosis["findings"], 1):
        print(f"\n{rank}. {finding['code']}")
        _print_wrapped(finding["evidence"], "   ")
        _print_wrapped(f"Mend: {finding['mend']}", "   ")
    if diagnosis["verdict"]:
        print()
        text, *commands = diagnosis["verdict"].splitlines()
        _print_wrapped(text)
        for command in commands:
            print(command)
    if diagnosis["probe_failure"]:
        print(f"\nNot every probe could finish. The grade stands.\n{diagnosis['probe_failure']}")


def _print_wrapped(text: str, indent: str = "") -> None:
    lines = textwrap.wrap(
        text, _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False
    )
    print(*(indent + line for line in lines), sep="\n")


def _print_exploitability(diagnosis: _Found) -> None:
    def shown(found: _Found) -> str:
        value = found["exploitability"]
        return "<0.0001" if 0 < value < 0.00005 else f"{value:.4f}"

    seats = [
        f"{shown(diagnosis[name])} in the {name} seat" for name in rules.SEATS if diagnosis[name]
    ]
    mean = "" if diagnosis["exploitability"] is None else f"{shown(diagnosis)}, the mean of "
    print(f"\n== Exploitability ==\n\n{mean}{' and '.join(seats)}.")
    print("It is the wins minus losses of the best response. 1 always loses, and 0 breaks even.")


def _print_results(found: _Found, seat: int, opponent: str | None) -> None:
    rows = [
        [f"against {name}", *(percent(results[each]) for each in SEAT_OUTCOMES), ceiling]
        for name, results, ceiling in (
            ("random", found, ceiling_text(TICTACTOE, seat)),
            ("minimax", found["against_minimax"], ""),
        )
    ]
    print_table(["", *SEAT_OUTCOMES, "ceiling"], rows, text_columns=(0, 5))
    if seat == 1:
        print(ceiling_note(TICTACTOE))
    if opponent and found["against"]:
        results = (
            f"{each.replace('_', ' ')} {percent(found['against'][each])}" for each in OUTCOMES
        )
        print(f"\nAgainst {opponent}:\n  {', '.join(results)}")
    elif opponent:
        print(f"\nIt cannot meet {opponent} here, which does not cover the other seat.")


def _print_seat(found: _Found, seat: int, diagnosis: _Found) -> None:
    _print_results(found, seat, diagnosis.get("opponent"))
    reachable = counted(found["reachable_positions"], "position")
    if found["losing_line"] is not None:
        _print_losing_line(found["losing_line"], found["losing_turn"])
    elif found["unbeatable"]:
        print(f"\nUnbeatable: a full search finds no loss from the {reachable} it can be led into.")
    elif is_beaten(found) or not diagnosis["estimated"]:
        print("\nIt is not proven unbeatable, but no one game beats it in every reading.")
    else:
        samples = diagnosis["samples"]
        answers = f"{counted(samples, 'answer')} a position" if samples else "the sampled answers"
        print(f"\nIts answers vary: no loss found in {answers}, which proves nothing.")
    if (unvisited := found["unvisited_positions"]) is not None:
        print(f"\nNever visited in training: {unvisited:,} of the {reachable} it can be led into.")
    if found["mistakes"]:
        print(f"\nIts costliest mistakes, of {found['mistake_count']:,}:")
    for rank, mistake in enumerate(found["mistakes"], 1):
        _print_mistake(rank, mistake, seat)


def _print_losing_line(line: list[int], losing_turn: int) -> None:
    moves = " ".join(map(str, line))
    print(f"\nIt can be beaten. A shortest such game is {moves}, with its losing move in [ ]:")
    board, blocks = START, []
    for turn, move in enumerate(line):
        valid = move in rules.free_fields(board)
        board = TICTACTOE.after(board, move) if valid else board
        fault = "invalid" if not valid else "loses" if turn == losing_turn else ""
        picture = boards.marked(board, move, "[]" if fault else "  ")
        blocks.append([f"{rules.MARKS[turn % 2]} {move} {fault}".strip(), *picture])
    for start in range(0, len(blocks), _BOARDS_PER_ROW):
        print("\n" + boards.side_by_side(blocks[start : start + _BOARDS_PER_ROW], gap=5))


def _print_mistake(rank: int, mistake: _Found, seat: int) -> None:
    board, move = mistake["board"], mistake["move"]
    taken = f"takes {move}" if move < FIELDS else "names no field"
    right = " or ".join(map(str, mistake["right_moves"]))
    print(
        f"\n{rank}. {mistake['kind'].capitalize()}, in {percent(mistake['chance'])} of games "
        f"against random: it {taken}; right is {right}.\n"
    )
    mark = rules.MARKS[seat] if move in rules.free_fields(board) else None
    blocks = [
        ["its move", *boards.marked(board, move, mark=mark)],
        *boards.preferences(board, mistake["policy"], mistake["values"]),
    ]
    print(boards.side_by_side(blocks))
