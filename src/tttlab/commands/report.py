"""Figures and tables from stored runs. Nothing is trained."""

import shutil
from contextlib import suppress
from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, print_paragraph, print_table, say
from tttlab.errors import InputError
from tttlab.game.rules import TICTACTOE
from tttlab.reporting.analysis import Analysis, analyse
from tttlab.reporting.answers import answers
from tttlab.reporting.duels import add_duels
from tttlab.reporting.groups import collect
from tttlab.reporting.labels import joined
from tttlab.reporting.metrics import WINS, Metric
from tttlab.reporting.overview import overview_table
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.tables import BEATS, VERDICT, Cell, Table, tables
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.checkpoints import SECONDS

_MOST_LINES = 20


def _goal(text: str, metric: Metric) -> float:
    low, high = metric.bounds
    with suppress(ValueError):
        goal = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        if low <= goal <= high:
            return goal
    raise InputError(
        f"--reach takes a value of {metric.curve.name}, such as 0.9 or 90%, not {text!r}."
    )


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
        words = [n for n, heading in enumerate(piece) if not n or heading in (VERDICT, BEATS)]
        print_table(list(piece), zip(*piece.values(), strict=True), words)
    if len(table.names) > _MOST_LINES:
        print(f"… and {len(table.names) - _MOST_LINES:,} more.")
    print_paragraph(" ".join(table.notes))


def _print_results(analysis: Analysis) -> None:
    print()
    for question, answer in answers(analysis):
        print_paragraph(f"{question}: {answer}")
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
    direction = parser.add_mutually_exclusive_group().add_argument
    direction("--minimise", action="store_const", const=True, help="lower is better")
    direction("--maximise", action="store_const", const=False, dest="minimise", help="higher is")
    add("--x", choices=["episodes", SECONDS], help="what curves run over (default: episodes)")
    add("--baseline", metavar="RUN", help="judge against this run's configuration, not the first")
    add("--reach", metavar="VALUE", help="count the games until it first reaches, say, 0.9")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    goal = None if options.reach is None else _goal(options.reach, Metric(options.metric))

    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        needed = [Metric(options.metric).curve.name, *[SECONDS] * (options.x == SECONDS)]
        collection = collect(store, options.experiment, options.filter, options.baseline, needed)
        if options.x == SECONDS:
            collection = collection.over_seconds()
        analyses = analyse(collection, options.metric, goal, options.minimise)
        for analysis in analyses if options.x != SECONDS else ():  # saved agents cost unequal times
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

    print(f"\nReport: {write_report(store, collection, analyses, options.out).absolute()}")
    return DONE
