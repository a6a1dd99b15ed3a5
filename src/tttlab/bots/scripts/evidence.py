"""Whether the calls that a script has made of a function show it to be a player.

It is one if the field that it names holds a mark on the next board that it is shown, or if it puts
one there itself. That also tells its board, its marks and its seats. No name plays a part.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tttlab.bots.conventions import NEW_BOARD, NUMBERED, WRITTEN, Cells, Marks
from tttlab.bots.scripts.asking import DECODERS, Decoder, Reply
from tttlab.bots.scripts.boards import Layout, Path, differing, taken
from tttlab.bots.scripts.roles import Question
from tttlab.bots.scripts.watch import Record
from tttlab.game.rules import EMPTY, MARKS
from tttlab.game.tictactoe import FIELDS, OFF_BOARD, OPEN, POSITION, START

_TURNS_JUDGED = 60


class Turn(NamedTuple):
    record: Record
    question: Question
    following: Cells | None  # the board later in the same game


class Evidence(NamedTuple):
    """That a function plays on the board at `path`, in one seat and with one mark."""

    placed: int  # moves that it named, and that were then made
    missed: int
    path: Path
    turns: list[Turn]
    decoders: list[Decoder]


def _marks_on(boards: list[Cells]) -> Iterator[Marks]:
    """Either way round, the two marks that stand there in numbers that a game allows."""
    for empty in (*dict.fromkeys(boards[0]), *NUMBERED):
        marks = [[cells[n] for n in taken(cells, empty)] for cells in boards]
        pair: list[Any] = list(dict.fromkeys(mark for each in marks for mark in each))
        if len(pair) == 2 and all(abs(2 * m.count(pair[0]) - len(m)) <= 1 for m in marks):
            yield Marks(pair[0], pair[1], empty)
            yield Marks(pair[1], pair[0], empty)
            return


def _turns(records: list[Record], path: Path, layout: Layout, seat: int) -> list[Turn]:
    """The calls in which `layout.marks.own` can be to move in that seat."""
    own, other, empty = layout.marks
    turns = []
    for number, record in enumerate(records):
        cells = record.before[path].cells
        fields = taken(cells, empty)
        signs = {n: MARKS[seat if cells[n] == own else 1 - seat] for n in fields}
        board = "".join(signs.get(n, EMPTY) for n in range(FIELDS))
        if len(fields) % 2 != seat or POSITION.get(board, OPEN) >= OPEN:
            continue
        following = None
        # Any board follows from the empty one, and each may be shown from its mover's side.
        for later in records[number + 1 : number + 3] if fields else ():
            new = differing(later.before[path].cells, cells)
            if 0 < len(new) <= 2 and not set(new) & set(fields):
                following = later.before[path].cells
                break
        turns.append(Turn(record, Question(board, layout), following))
    # In the first seat a player that is told its mark may get the same board for either.
    for name in turns[-1].record.arguments if turns else ():
        told = [repr(turn.record.arguments.get(name)) for turn in turns]
        if set(told) == {repr(own), repr(other)}:
            return [turn for turn, mark in zip(turns, told, strict=True) if mark == repr(own)]
    return turns


def _was_placed(turn: Turn, path: Path, decoder: Decoder) -> bool | None:
    """Whether the move that it named was made. None if that was not seen."""
    after = turn.record.after.get(path)
    move = decoder.move(Reply(turn.record.answer, after and after.cells, turn.question))
    if decoder.form in (WRITTEN, NEW_BOARD):
        return move != OFF_BOARD
    if turn.following is None:
        return None
    is_free = move != OFF_BOARD and turn.question.board[move] == EMPTY
    return is_free and turn.following[move] == turn.question.layout.marks.own


def evidence_in(records: list[Record], seat: int) -> list[Evidence]:
    """For each board and mark with which most of its moves were made. The strongest is first."""
    if len({len(each.answer) for each in records if isinstance(each.answer, list | tuple)}) > 2:
        return []  # it lists fields, and its caller tries them in turn
    found = []
    for path, last in records[-1].before.items():
        if not all(path in each.before and each.before[path].cells for each in records):
            continue
        for marks in _marks_on([each.before[path].cells for each in records]):
            turns = _turns(records, path, Layout(last.form, marks, last.value), seat)
            judged = [each for each in turns if each.question.board != START][-_TURNS_JUDGED:]
            seen = {d: Counter(_was_placed(turn, path, d) for turn in judged) for d in DECODERS}
            best = max(seen.values(), key=lambda counts: counts[True] - counts[False])
            if best[True] > best[False] and best[True] > len(judged) / 8:
                decoders = [each for each in DECODERS if seen[each] == best]
                found.append(Evidence(best[True], best[False], path, turns, decoders))
    return sorted(found, key=lambda each: each.missed - each.placed)
