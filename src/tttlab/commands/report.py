"""Figures and tables from stored runs. Nothing is trained."""

import shutil
from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, print_paragraph, print_table, say
from tttlab.errors import InputError
from tttlab.game.rules import TICTACTOE
from tttlab.reporting.analysis import Analysis, analyse
from tttlab.reporting.duels import add_duels
from tttlab.reporting.groups import collect
from tttlab.reporting.labels import joined
from tttlab.reporting.metrics import WINS
from tttlab.reporting.overview import overview_table
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.tables import VERDICT, Cell, Table, tables
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store, store_as_input

_MOST_LINES = 20


def _share(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        share = float(number) / (100 if "%" in text else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(f"--reach takes a share from 0 to 1, such as 0.9 or 90%, not {text!r}.")
    return share


def _say_notes(notes: list[str]) -> None:
    for note in notes[:_MOST_LINES]:
        say(note)
    if len(notes) > _MOST_LINES:
        say(f"… and {len(notes) - _MOST_LINES:,} more notes, which the page lists.")


def _text(cell: Cell) -> str:
    value, details = cell[0], "; ".join(cell[1:])
    return f"{value} ({details})" if details and details[0] != "±" else " ".join(cell)


def _print_table(table: Table) -> None:
    """A wide one is printed in pieces, each with the names of the rows."""
    print(f"\n{table.title}")
    pieces: list[dict[str, list[str]]] = []
    names = table.names[:_MOST_LINES]
    beside_names = shutil.get_terminal_size((120, 0)).columns - min(max(map(len, names)), 36)
    room = 0
    for heading, cells in table.columns.items():
        texts = [_text(cell) for cell in cells[:_MOST_LINES]]
        width = max(map(len, [heading, *texts])) + 2
        if width > room and heading != VERDICT:
            pieces.append({"Configuration": names})
            room = beside_names
        pieces[-1][heading], room = texts, room - width
    for piece in pieces:
        print()
        words = [n for n, heading in enumerate(piece) if not n or heading == VERDICT]
        print_table(list(piece), zip(*piece.values(), strict=True), words)
    if len(table.names) > _MOST_LINES:
        print(f"… and {len(table.names) - _MOST_LINES:,} more.")
    print_paragraph(" ".join(table.notes))


def _print_results(analysis: Analysis) -> None:
    _say_notes(analysis.notes)
    for table in tables(analysis):
        _print_table(table)
    print()
    for kinds, shared in shared_settings([each.group.settings for each in analysis.ranked]).items():
        print_paragraph(f"Shared by {kinds}: {joined(shared)}")


def run(arguments: list[str]) -> int:
    parser = Parser("report", __doc__)
    add = parser.add_argument
    add("--experiment", metavar="NAME", help="default: that of the latest run")
    add(
        "--filter",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="keep only these runs; KEY is a config key, name, run or sweep; a,b means a or b",
    )
    add("--metric", default=WINS, help=f"rank by this, or by area/METRIC (default: {WINS})")
    add("--baseline", metavar="RUN", help="judge against this run's configuration, not the first")
    add("--reach", metavar="VALUE", help="count the games until it first reaches, say, 0.9")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    goal = None if options.reach is None else _share(options.reach)

    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        collection = collect(store, options.experiment, options.filter, options.baseline)
        analyses = analyse(collection, options.metric, goal)
        for analysis in analyses:
            add_duels(store, analysis)
    print(f"Experiment {collection.experiment}", flush=True)
    _say_notes(collection.notes)
    if len(analyses) > 1:
        _print_table(overview_table(analyses))
    for analysis in analyses:
        if len(analyses) > 1 or analysis.game != TICTACTOE:
            print(f"\n== {analysis.game}: {analysis.game.description} ==", flush=True)
        _print_results(analysis)

    from tttlab.reporting.report import write_report  # matplotlib is slow to import

    print(f"\nReport: {write_report(collection, analyses, options.out).absolute()}")
    return DONE
