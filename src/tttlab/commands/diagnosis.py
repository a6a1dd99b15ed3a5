"""Prints what `tttlab.findings.diagnose` found."""

from typing import Any

from tttlab.commands import boards
from tttlab.commands.terminal import print_table
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.game import rules
from tttlab.reporting.labels import ceiling_text, counted, percent, second_seat_note

_BOARDS_PER_ROW = 5
_Found = dict[str, Any]


def print_diagnosis(diagnosis: _Found) -> None:
    if diagnosis["estimated"]:
        print("Its answers vary, so all of this is an estimate from samples of them.")
    for seat, name in enumerate(rules.SEATS):
        print(f"\n== {name.capitalize()} seat ({rules.MARKS[seat]}) ==\n")
        if diagnosis[name] is None:
            print("It does not cover this seat.")
        else:
            _print_seat(diagnosis[name], seat)


def _print_seat(found: _Found, seat: int) -> None:
    rows = [
        [f"against {name}", *(percent(results[each]) for each in SEAT_OUTCOMES), ceiling]
        for name, results, ceiling in (
            ("random", found, ceiling_text(seat)),
            ("minimax", found["against_minimax"], ""),
        )
    ]
    print_table(["", *SEAT_OUTCOMES, "ceiling"], rows, text_columns=(0, 5))
    if seat == 1:
        print(second_seat_note())

    reachable = counted(found["reachable_positions"], "position")
    if found["losing_line"] is not None:
        _print_losing_line(found["losing_line"], found["losing_turn"])
    elif found["unbeatable"]:
        print(f"\nUnbeatable: a full search finds no loss from the {reachable} it can be led into.")
    else:
        print("\nNo game beats the sampled answers, which proves nothing.")
    if (unvisited := found["unvisited_positions"]) is not None:
        print(f"\nNever visited in training: {unvisited:,} of the {reachable} it can be led into.")
    if found["mistakes"]:
        print(f"\nIts costliest mistakes, of {found['mistake_count']:,}:")
    for rank, mistake in enumerate(found["mistakes"], 1):
        _print_mistake(rank, mistake, seat)
    if found["hint"]:
        print(f"\nHint: {found['hint']}")


def _print_losing_line(line: list[int], losing_turn: int) -> None:
    moves = " ".join(map(str, line))
    print(f"\nIt can be beaten. A shortest such game is {moves}, with its losing move in [ ]:")
    board, blocks = rules.START, []
    for turn, move in enumerate(line):
        valid = move in rules.free_fields(board)
        board = rules.after(board, move) if valid else board
        fault = "invalid" if not valid else "loses" if turn == losing_turn else ""
        picture = boards.marked(board, move, "[]" if fault else "  ")
        blocks.append([f"{rules.MARKS[turn % 2]} {move} {fault}".strip(), *picture])
    for start in range(0, len(blocks), _BOARDS_PER_ROW):
        print("\n" + boards.side_by_side(blocks[start : start + _BOARDS_PER_ROW], gap=5))


def _print_mistake(rank: int, mistake: _Found, seat: int) -> None:
    board, move = mistake["board"], mistake["move"]
    taken = f"takes {move}" if move < rules.FIELDS else "names no field"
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
