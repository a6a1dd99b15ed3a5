"""MLflow's UI: how it is served, and a link that shows which run won."""

import json
import os
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

from tttlab.tracking.failures import StoreError
from tttlab.tracking.identity import settings_of
from tttlab.tracking.run import Run
from tttlab.tracking.sqlite_file import artifact_folder
from tttlab.tracking.store import Store

_VIEW = "tttlab"
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_SAMPLED_RUNS = 100
_SHOWN_SETTINGS = 8


def ui_process(store: Store, host: str, port: int) -> tuple[list[str], dict[str, str]]:
    """The command and the environment. It takes an opened store, as it would upgrade any other."""
    command = [sys.executable, "-m", "mlflow", "ui", "--host", host, "--port", str(port)]
    # With these, an experiment that is made in the UI keeps its artifacts like any other.
    if file := store.address.file:
        artifacts = {"MLFLOW_ARTIFACTS_DESTINATION": artifact_folder(file).as_uri()}
    else:
        artifacts = {"MLFLOW_DEFAULT_ARTIFACT_ROOT": Path("mlruns").absolute().as_uri()}
    # Other users can read a command line, so a URI with a password goes in the environment.
    backend = {"MLFLOW_BACKEND_STORE_URI": store.address.uri}
    return [*command, "--workers", "1"], {**artifacts, **os.environ, **backend}


def runs_page(store: Store) -> str:
    """The end of the link to the runs of the latest experiment, the best first."""
    options = {"workflowType": "machine_learning"}  # or the UI shows traces, and no runs
    if latest := store.latest_run():
        shown = latest.experiment_id
        runs = list(islice(store.runs([shown], page=_SAMPLED_RUNS), _SAMPLED_RUNS))
        # The first release logged no exact/win.
        metric = (
            "exact/win" if any("exact/win" in run.metrics for run in runs) else "exact/second/win"
        )
        column = f"metrics.`{metric}`"
        try:
            store.set_experiment_tag(shown, _VIEW_TAG, _saved_view(column, runs))
            options["viewStateShareKey"] = _VIEW
        except StoreError:  # It is read-only. A link alone can set the order, but no columns.
            options |= {"orderByKey": column, "orderByAsc": "false"}
    else:
        shown = next(iter(store.experiments().values()), "0")
    return f"/#/experiments/{shown}/runs?{urlencode(options)}"


def _saved_view(ranking: str, runs: Sequence[Run]) -> str:
    """A view as the UI saves one, with the ranking metric and the settings that vary."""
    settings = [settings_of(run.params, {}) for run in runs]
    varying = [
        key
        for key in sorted({key for each in settings for key in each})
        if len({each[key] for each in settings if key in each}) > 1
    ]
    columns = [ranking, *(f"params.`{key}`" for key in varying[:_SHOWN_SETTINGS])]
    state = {
        "orderByKey": ranking,
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": {ranking: 120},
    }
    view = {"name": "Best first", "createdAt": runs[0].started, "state": json.dumps(state)}
    return json.dumps(view)
