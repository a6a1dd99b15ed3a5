"""Prints what `tttlab.findings.diagnose` found."""

from tttlab.commands import boards
from tttlab.commands.terminal import print_paragraph, print_table
from tttlab.exact.faults import either
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.findings.results import Diagnosis, Judgement, SeatGrade, ShownMistake
from tttlab.game.rules import MARKS, TICTACTOE, Rules
from tttlab.game.tables import OUTCOMES, SEATS, Game, legal_moves, tables_of
from tttlab.reporting.labels import ceiling_note, ceiling_text, counted, percent

_BOARDS_PER_ROW = 5


def print_diagnosis(diagnosis: Diagnosis) -> None:
    print(diagnosis.target)
    if (game := diagnosis.game) != TICTACTOE:
        print(f"The game is {game}: {game.description}.")
    if diagnosis.reading:
        print(f"Read as {diagnosis.reading}.")
    for note in diagnosis.notes:
        print_paragraph(note)
    if diagnosis.estimated:
        print(
            "So all of this is an estimate." if diagnosis.notes else "All of this is an estimate."
        )
    for seat, grade in enumerate(diagnosis.seats):
        mark = f"({MARKS[seat]}) " if isinstance(game, Rules) else ""
        print(f"\n== {SEATS[seat].capitalize()} seat {mark}==\n")
        if grade is None:
            print("This seat is left out.")
        else:
            _print_results(game, grade, seat, diagnosis.opponent)
            _print_proof(game, grade, diagnosis.samples)
            _print_mistakes(game, grade)
    _print_exploitability(diagnosis)
    _print_judgement(diagnosis.judgement)


def _print_judgement(judgement: Judgement) -> None:
    if judgement.findings or judgement.verdict:
        print("\n== Findings ==")
    for rank, finding in enumerate(judgement.findings, 1):
        print(f"\n{rank}. {finding.code}")
        print_paragraph(finding.evidence, "   ")
        print_paragraph(f"Fix: {finding.fix}", "   ")
    if judgement.verdict:
        print()
        text, *commands = judgement.verdict.splitlines()
        print_paragraph(text)
        for command in commands:
            print(command)
    if judgement.probe_failure:
        print(f"\nNot every probe could finish. The grade stands.\n{judgement.probe_failure}")


def _print_exploitability(diagnosis: Diagnosis) -> None:
    def shown(value: float) -> str:
        return "<0.0001" if 0 < value < 0.00005 else f"{value:.4f}"

    seats = [
        f"{shown(grade.proofs.exploitability)} in the {name} seat"
        for name, grade in diagnosis.graded.items()
    ]
    mean = "" if (both := diagnosis.exploitability) is None else f"{shown(both)}, the mean of "
    print(f"\n== Exploitability ==\n\n{mean}{' and '.join(seats)}.")
    print("It is the wins minus losses of the best response, beyond those against perfect play.")


def _print_results(game: Game, grade: SeatGrade, seat: int, opponent: str | None) -> None:
    rows = [
        [f"against {name}", *(percent(results[each]) for each in SEAT_OUTCOMES), ceiling]
        for name, results, ceiling in (
            ("random", grade.against_random, ceiling_text(game, seat)),
            ("minimax", grade.against_minimax, ""),
        )
    ]
    print_table(["", *SEAT_OUTCOMES, "ceiling"], rows, text_columns=(0, 5))
    if seat == 1 and (note := ceiling_note(game)):
        print(note)
    if opponent and (against := grade.against):
        results = (f"{each.replace('_', ' ')} {percent(against[each])}" for each in OUTCOMES)
        print(f"\nAgainst {opponent}:\n  {', '.join(results)}")
    elif opponent:
        print(f"\nIt cannot meet {opponent} here, which does not cover the other seat.")


def _print_proof(game: Game, grade: SeatGrade, samples: int | None) -> None:
    reachable = f"the {counted(grade.reachable_positions, 'position')} it can be led into"
    fault = "loss or draw" if grade.value > 0 else "loss"
    if grade.value < 0:
        print("\nThis seat is lost by force, so no policy is unbeatable here.")
        print("A move counts as a mistake only where it throws away what the opponent has given.")
    elif grade.proofs.refutation:
        _print_refutation(game, grade, grade.proofs.refutation)
    elif grade.proofs.optimal:
        proof = "Optimal, as this seat wins by force" if grade.value else "Unbeatable"
        print(f"\n{proof}: a full search finds no {fault} from {reachable}.")
    else:
        answers = f"{counted(samples, 'answer')} a position" if samples else "this estimate"
        print(f"\nNo {fault} found in {answers}, which proves nothing.")
    if grade.unvisited_positions is not None:
        print(f"\nNever visited in training: {grade.unvisited_positions:,} of {reachable}.")


def _print_refutation(game: Game, grade: SeatGrade, line: list[int]) -> None:
    claim, move_name, fault = "It can be beaten", "losing move", "loses"
    if grade.value > 0:
        claim = "This seat wins by force, but it can be stopped"
        move_name, fault = "mistake", "errs"
    moves = " ".join(str(game.move_names[move]) for move in line)
    where = "in [ ]" if isinstance(game, Rules) else "marked"
    print(f"\n{claim}. A shortest such game is {moves}, with its {move_name} {where}:")
    tables, position, blocks = tables_of(game), 0, []
    for turn, move in enumerate(line):
        is_valid = move in legal_moves(game, position)
        remark = "invalid" if not is_valid else fault if turn == grade.losing_turn else ""
        heading = f"{boards.seat_name(game, tables.mover.item(position))} {game.move_names[move]}"
        picture = boards.with_move(game, position, move, "[]" if remark else "  ")
        blocks.append([f"{heading} {remark}".strip(), *picture])
        position = tables.successor.item(position, move)
    for start in range(0, len(blocks), _BOARDS_PER_ROW):
        print("\n" + boards.side_by_side(blocks[start : start + _BOARDS_PER_ROW], gap=5))


def _print_mistakes(game: Game, grade: SeatGrade) -> None:
    if grade.mistake_count:
        print(f"\nIts costliest mistakes, of {grade.mistake_count:,}:")
    for rank, mistake in enumerate(grade.mistakes, 1):
        _print_mistake(game, rank, mistake)


def _print_mistake(game: Game, rank: int, mistake: ShownMistake) -> None:
    position, move = mistake.position, mistake.move
    taken = (
        f"takes {either([move], game)}"
        if move < game.moves
        else f"names no {boards.move_noun(game)}"
    )
    print(
        f"\n{rank}. {mistake.kind.capitalize()}, in {percent(mistake.chance)} of games "
        f"against random: it {taken}; right is {either(mistake.right_moves, game)}.\n"
    )
    blocks = [
        *([] if isinstance(game, Rules) else [["the position", *boards.drawn(game, position)]]),
        ["its move", *boards.with_move(game, position, move)],
        *boards.preferences(game, position, mistake.policy, mistake.values),
    ]
    print(boards.side_by_side(blocks))
