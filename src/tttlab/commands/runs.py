"""List the latest runs, with their ids, names, status and results."""

from itertools import islice

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser, print_table
from tttlab.errors import InputError
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS
from tttlab.reporting.labels import percent
from tttlab.reporting.selection import experiment_runs
from tttlab.tracking.address import resolve_address
from tttlab.tracking.liveness import is_alive
from tttlab.tracking.run import FORMAT_TAG, KILLED, RUNNING, Run
from tttlab.tracking.store import open_store, store_as_input

_MOST_ROWS = 30
_RESULTS = {seat: f"exact/{seat}/win" for seat in SEATS} | {"unbeatable": "exact/unbeatable"}


def _row(run: Run, experiment: str) -> dict[str, str]:
    has_died = run.status == RUNNING and not is_alive(run)
    seeds = run.seeds
    row = {
        "id": run.id[:8],
        "experiment": experiment,
        "name": run.name + (" (estimated)" if run.metrics.get("exact/estimated") else ""),
        "game": run.params.get("game", "") if run.tags[FORMAT_TAG] != "1" else TICTACTOE.name,
        "status": KILLED if has_died else run.status,
        "seeds": f"{seeds[0]}-{seeds[-1]}" if len(seeds) > 1 else run.params.get("seed", ""),
    }
    for heading, metric in _RESULTS.items():
        row[heading] = percent(run.metrics[metric]) if metric in run.metrics else ""
    return row


def run(arguments: list[str]) -> int:
    parser = Parser("runs", __doc__)
    parser.add_argument("--experiment", metavar="NAME", help="list all runs of this experiment")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        names = {number: name for name, number in store.experiments().items()}
        if options.experiment is None:
            runs = list(islice(store.runs(list(names), page=_MOST_ROWS + 1), _MOST_ROWS + 1))
            shown = runs[:_MOST_ROWS]
        else:
            shown = runs = experiment_runs(store, options.experiment)[1]
    if not runs:
        raise InputError(f"{store.address} holds no run yet. Train an agent first.")
    rows = [_row(each, names[each.experiment_id]) for each in shown]
    headings = list(rows[0])
    if {row["game"] for row in rows} == {TICTACTOE.name}:
        headings.remove("game")
    texts = range(1, headings.index("status"))
    print_table(headings, [[row[heading] for heading in headings] for row in rows], texts)
    print("\nFirst and second are exact wins against random, by seat.")
    if len(shown) < len(runs):
        print("There are earlier runs. --experiment lists all of one experiment.")
    return DONE
