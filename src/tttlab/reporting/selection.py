"""The runs of an experiment that `--experiment` and `--filter` ask for."""

from collections import defaultdict
from collections.abc import Sequence

from tttlab.errors import InputError, suggest
from tttlab.game.rules import TICTACTOE
from tttlab.tracking.identity import canonical, settings_of
from tttlab.tracking.run import SWEEP_TAG, Run
from tttlab.tracking.store import Store


def _facts(run: Run) -> dict[str, str]:
    params = {key: canonical(value) for key, value in run.params.items()}
    own = {"run": run.id, "name": run.name, "sweep": run.tags.get(SWEEP_TAG, "")}
    return {"game": TICTACTOE.name} | params | settings_of(run.params, run.tags) | own


def narrowed(runs: list[Run], filters: Sequence[str]) -> list[Run]:
    wanted: dict[str, set[str]] = defaultdict(set)
    for condition in filters:
        key, equals, values = condition.partition("=")
        if not equals:
            raise InputError(f"--filter takes KEY=VALUE, as in agent=qlearn, not {condition!r}.")
        wanted[key] |= {canonical(value) for value in (values, *values.split(","))}

    def fits(key: str, actual: str, value: str) -> bool:
        if key == "run":
            return actual.startswith(value)
        try:
            return actual == value or (key != "sweep" and float(actual) == float(value))
        except ValueError:
            return False

    facts = [(run, _facts(run)) for run in runs]
    for key, choices in wanted.items():
        present = sorted({each[key] for _, each in facts if key in each})
        if not present:
            known = {name for _, each in facts for name in each}
            raise InputError(f"--filter: no run has the key {key}.{suggest(key, known)}")
        facts = [
            (run, each)
            for run, each in facts
            if key in each and any(fits(key, each[key], value) for value in choices)
        ]
        if not facts:
            raise InputError(
                f"--filter leaves no run. The values of {key}: {', '.join(present[:20])}."
            )
    return [run for run, _ in facts]


def experiment_runs(store: Store, name: str | None) -> tuple[str, list[Run]]:
    """The experiment's name and its runs, latest first. With no `name`, that of the latest run."""
    ids = store.experiments()
    if name is None and (latest := store.latest_run()):
        name = next(each for each in ids if ids[each] == latest.experiment_id)
    experiment_id = None if name is None else store.experiment_id(name, create=False)
    if name is not None and experiment_id and (runs := list(store.runs([experiment_id]))):
        return name, runs
    filled = [each for each in ids if store.latest_run(ids[each])]
    if not filled:
        raise InputError(f"{store.address} holds no experiment with runs. Train an agent first.")
    problem = "has no runs" if name in ids else "does not exist"
    raise InputError(
        f"The experiment {name!r} {problem}.{suggest(str(name), filled)} "
        f"These have runs: {', '.join(sorted(filled))}."
    )
