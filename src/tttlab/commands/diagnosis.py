"""Prints what `tttlab.findings.diagnose` found."""

import re
from typing import Any

from tttlab.bots.reading import flags
from tttlab.commands import boards
from tttlab.commands.targets import reading_line
from tttlab.commands.terminal import print_paragraph, print_table
from tttlab.exact.faults import either
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.findings.readings import falls_short
from tttlab.findings.seats import MOST_MISTAKES
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.tables import OUTCOMES
from tttlab.reporting.labels import ceiling_note, ceiling_text, counted, percent

_BOARDS_PER_ROW = 5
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
        if grade:
            cells += [percent(grade["win"]), percent(grade["loss"] + grade["invalid"])]
        else:
            cells += ["", ""]
    return cells


def proof_word(readings: list[_Found], *, estimated: bool) -> str:
    """Whether it keeps the game's value, taking these readings together."""
    beaten = [
        any(falls_short(each[name]) for name in rules.SEATS if each[name]) for each in readings
    ]
    if any(beaten):
        return "no" if all(beaten) else "depends on the reading"
    return "no loss found" if estimated else "yes"


def print_readings(diagnosis: _Found) -> None:
    """Side by side, under the flags in which they differ."""
    taken: _Found = diagnosis | {"flags": flags(diagnosis["reading"])}
    readings = [taken, *diagnosis["alternatives"]]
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
    if (game := as_game(diagnosis["game"])) != TICTACTOE:
        print(f"The game is {game}: {game.description}.")
    if reading := diagnosis["reading"]:
        print(reading_line(reading), _BASES[reading["basis"]], *reading["notes"], sep="\n")
    if diagnosis["alternatives"]:
        print("\n== Readings ==\n\nThe grade depends on what the file leaves open:\n")
        print_readings(diagnosis)
        print("\nAdd the flags of the right one. The figures below are those of the first.")
    if diagnosis["samples"]:
        print("Its answers can vary, so all of this is an estimate from samples of them.")
    elif diagnosis["estimated"]:
        print("All of this is an estimate.")
    for seat, name in enumerate(rules.SEATS):
        print(f"\n== {name.capitalize()} seat ({rules.MARKS[seat]}) ==\n")
        if diagnosis[name] is None:
            print("It does not cover this seat.")
        else:
            _print_seat(game, diagnosis[name], seat, diagnosis)
    _print_exploitability(diagnosis)
    if diagnosis["findings"] or diagnosis["verdict"]:
        print("\n== Findings ==")
    for rank, finding in enumerate(diagnosis["findings"], 1):
        print(f"\n{rank}. {finding['code']}")
        print_paragraph(finding["evidence"], "   ")
        print_paragraph(f"Mend: {finding['mend']}", "   ")
    if diagnosis["verdict"]:
        print()
        text, *commands = diagnosis["verdict"].splitlines()
        print_paragraph(text)
        for command in commands:
            print(command)
    if diagnosis["probe_failure"]:
        print(f"\nNot every probe could finish. The grade stands.\n{diagnosis['probe_failure']}")


def _print_exploitability(diagnosis: _Found) -> None:
    def shown(found: _Found) -> str:
        value = found["exploitability"]
        return "<0.0001" if 0 < value < 0.00005 else f"{value:.4f}"

    seats = [
        f"{shown(diagnosis[name])} in the {name} seat" for name in rules.SEATS if diagnosis[name]
    ]
    mean = "" if diagnosis["exploitability"] is None else f"{shown(diagnosis)}, the mean of "
    print(f"\n== Exploitability ==\n\n{mean}{' and '.join(seats)}.")
    print("It is the wins minus losses of the best response, beyond those against perfect play.")


def _print_results(game: Rules, found: _Found, seat: int, opponent: str | None) -> None:
    rows = [
        [f"against {name}", *(percent(results[each]) for each in SEAT_OUTCOMES), ceiling]
        for name, results, ceiling in (
            ("random", found, ceiling_text(game, seat)),
            ("minimax", found["against_minimax"], ""),
        )
    ]
    print_table(["", *SEAT_OUTCOMES, "ceiling"], rows, text_columns=(0, 5))
    if seat == 1 and (note := ceiling_note(game)):
        print(note)
    if opponent and found["against"]:
        results = (
            f"{each.replace('_', ' ')} {percent(found['against'][each])}" for each in OUTCOMES
        )
        print(f"\nAgainst {opponent}:\n  {', '.join(results)}")
    elif opponent:
        print(f"\nIt cannot meet {opponent} here, which does not cover the other seat.")


def _print_seat(game: Rules, found: _Found, seat: int, diagnosis: _Found) -> None:
    _print_results(game, found, seat, diagnosis.get("opponent"))
    reachable = f"the {counted(found['reachable_positions'], 'position')} it can be led into"
    fault = "loss or draw" if found["value"] > 0 else "loss"
    if found["value"] < 0:
        print("\nThis seat is lost by force, so no policy is unbeatable here.")
        print("A move counts as a mistake only where it throws away what the opponent has given.")
    elif found["refutation"]:
        _print_refutation(game, found)
    elif found["optimal"]:
        proof = "Optimal, as this seat wins by force" if found["value"] else "Unbeatable"
        print(f"\n{proof}: a full search finds no {fault} from {reachable}.")
    elif falls_short(found) or not diagnosis["estimated"]:
        print("\nIt is not proven unbeatable, but no one game beats it in every reading.")
    elif samples := diagnosis["samples"]:
        answers = f"{counted(samples, 'answer')} a position"
        print(f"\nIts answers can vary: no {fault} found in {answers}, which proves nothing.")
    else:
        print(f"\nNo {fault} found in this estimate, which proves nothing.")
    if (unvisited := found["unvisited_positions"]) is not None:
        print(f"\nNever visited in training: {unvisited:,} of {reachable}.")
    if count := found["mistake_count"]:
        more = " or more" if count == MOST_MISTAKES else ""
        print(f"\nIts costliest mistakes, of {count:,}{more}:")
    for rank, mistake in enumerate(found["mistakes"], 1):
        _print_mistake(game, rank, mistake)


def _print_refutation(game: Rules, found: _Found) -> None:
    line = found["refutation"]
    claim, move_name, fault = "It can be beaten", "losing move", "loses"
    if found["value"] > 0:
        claim = "This seat wins by force, but it can be stopped"
        move_name, fault = "mistake", "errs"
    moves = " ".join(map(str, line))
    print(f"\n{claim}. A shortest such game is {moves}, with its {move_name} in [ ]:")
    board, blocks = game.start, []
    for turn, move in enumerate(line):
        is_valid = move in game.legal_moves(board)
        remark = "invalid" if not is_valid else fault if turn == found["losing_turn"] else ""
        picture = boards.with_move(game, board, move, "[]" if remark else "  ")
        blocks.append([f"{rules.MARKS[turn % 2]} {move} {remark}".strip(), *picture])
        board = game.after(board, move) if is_valid else board
    for start in range(0, len(blocks), _BOARDS_PER_ROW):
        print("\n" + boards.side_by_side(blocks[start : start + _BOARDS_PER_ROW], gap=5))


def _print_mistake(game: Rules, rank: int, mistake: _Found) -> None:
    board, move = mistake["board"], mistake["move"]
    taken = f"takes {move}" if move < game.moves else f"names no {boards.move_noun(game)}"
    print(
        f"\n{rank}. {mistake['kind'].capitalize()}, in {percent(mistake['chance'])} of games "
        f"against random: it {taken}; right is {either(mistake['right_moves'])}.\n"
    )
    blocks = [
        ["its move", *boards.with_move(game, board, move)],
        *boards.preferences(game, board, mistake["policy"], mistake["values"]),
    ]
    print(boards.side_by_side(blocks))
