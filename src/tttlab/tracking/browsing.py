"""A link into MLflow's UI that shows which run won."""

import json
import time
from collections.abc import Sequence
from itertools import islice
from urllib.parse import urlencode

from tttlab.tracking.failures import StoreError
from tttlab.tracking.identity import settings_of
from tttlab.tracking.run import Run
from tttlab.tracking.store import Store

_VIEW = "tttlab"
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_SAMPLED_RUNS = 100
_SHOWN_SETTINGS = 8


def runs_page(store: Store, experiment_id: str) -> str:
    """The end of a link to an experiment's runs, the best first."""
    runs = list(islice(store.runs([experiment_id], page=_SAMPLED_RUNS), _SAMPLED_RUNS))
    metric = "exact/win"
    if runs and not any(metric in run.metrics for run in runs):
        metric = "exact/second/win"  # the first release did not log the mean of both seats
    column = f"metrics.`{metric}`"
    options = {"workflowType": "machine_learning"}  # or the UI shows traces, and no runs
    try:
        store.set_experiment_tag(experiment_id, _VIEW_TAG, _saved_view(column, runs))
        options["viewStateShareKey"] = _VIEW
    except StoreError:  # It is read-only. A link alone can set the order, but no columns.
        options |= {"orderByKey": column, "orderByAsc": "false"}
    return f"/#/experiments/{experiment_id}/runs?{urlencode(options)}"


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
    view = {"name": "Best first", "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    return json.dumps(view)
