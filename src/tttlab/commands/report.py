"""Figures and tables from stored runs. Nothing is trained."""

from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, print_table, say
from tttlab.errors import InputError
from tttlab.reporting import tables
from tttlab.reporting.groups import collect
from tttlab.reporting.ranking import metric_title, ranking
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store, store_as_input

_MOST_LINES = 20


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
    add("--metric", help=f"rank by this metric (default: the {metric_title(None)})")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.add_store_option()
    options = parser.parse_args(arguments)

    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        collection = collect(store, options.experiment, options.filter)
    ranked, metric = ranking(collection.groups, options.metric), metric_title(options.metric)
    for note in collection.notes[:_MOST_LINES]:
        say(note)
    if len(collection.notes) > _MOST_LINES:
        say(f"… and {len(collection.notes) - _MOST_LINES:,} more notes, which the page lists.")

    from tttlab.reporting.report import write_report  # matplotlib is slow to import

    try:
        page = write_report(collection, ranked, metric, options.out)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"--out {options.out} cannot be written to: {error.strerror}.") from error
    print(f"{collection.experiment}: final {metric}\n")
    print_table(tables.HEADINGS, map(tables.text_row, ranked[:_MOST_LINES]), (1, 4, 5, 6))
    if len(ranked) > _MOST_LINES:
        print(f"… and {len(ranked) - _MOST_LINES:,} more.")
    print(f"\nReport: {page.absolute()}")
    return DONE
