"""Figures and tables from stored runs. Nothing is trained."""

import shutil
import textwrap
from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, print_table, say
from tttlab.errors import InputError
from tttlab.reporting.analysis import Analysis, analyse
from tttlab.reporting.duels import duel_rows
from tttlab.reporting.groups import collect
from tttlab.reporting.labels import joined
from tttlab.reporting.ranking import WINS
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.tables import tables
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store, store_as_input

_MOST_LINES = 20
_UNWRAPPED = ("#", "Seeds", "Mean (%)", "Gap to 1")


def _share(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        share = float(number) / (100 if "%" in text else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(f"--reach takes a share from 0 to 1, such as 0.9 or 90%, not {text!r}.")
    return share


def _print_paragraph(text: str) -> None:
    width = min(shutil.get_terminal_size((100, 0)).columns, 100)
    print(textwrap.fill(text, width, break_on_hyphens=False))


def _print_results(analysis: Analysis) -> None:
    _print_paragraph(f"Experiment {analysis.experiment}")
    for owners, shared in shared_settings(
        [each.group.settings for each in analysis.ranked]
    ).items():
        _print_paragraph(f"Shared by {owners}: {joined(shared)}")
    for table in tables(analysis):
        print(f"\n{table.title}\n")
        texts = [n for n, name in enumerate(table.headings) if name not in _UNWRAPPED]
        print_table(table.headings, table.rows[:_MOST_LINES], texts)
        if len(table.rows) > _MOST_LINES:
            print(f"… and {len(table.rows) - _MOST_LINES:,} more.")
        _print_paragraph(table.note)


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
    add("--metric", default=WINS, help=f"rank by this metric (default: {WINS})")
    add("--reach", metavar="VALUE", help="count the games until it first reaches, say, 0.9")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    goal = None if options.reach is None else _share(options.reach)

    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        analysis = analyse(collect(store, options.experiment, options.filter), options.metric, goal)
        analysis.duels = duel_rows(store, [each.group for each in analysis.ranked], analysis.notes)
    for note in analysis.notes[:_MOST_LINES]:
        say(note)
    if len(analysis.notes) > _MOST_LINES:
        say(f"… and {len(analysis.notes) - _MOST_LINES:,} more notes, which the page lists.")
    _print_results(analysis)

    from tttlab.reporting.report import write_report  # matplotlib is slow to import

    print(f"\nReport: {write_report(analysis, options.out).absolute()}")
    return DONE
