"""A view of an experiment in MLflow's UI that shows which run won."""

from itertools import islice
from typing import Any
from urllib.parse import urlencode

from tttlab.tracking.identity import settings_of
from tttlab.tracking.run import RANKING_METRIC
from tttlab.tracking.store import Store

_SAMPLED_RUNS = 100
_SHOWN_SETTINGS = 8


def best_first(store: Store, experiment_id: str) -> dict[str, Any]:
    """The state of MLflow's table of runs, with the ranking metric and the settings that vary."""
    runs = list(islice(store.runs([experiment_id], page=_SAMPLED_RUNS), _SAMPLED_RUNS))
    metric = RANKING_METRIC
    if not any(metric in run.metrics for run in runs) and any(run.metrics for run in runs):
        metric = "exact/second/win"  # the first release did not log the mean of both seats
    settings = [settings_of(run.params, {}) for run in runs]
    varying = [
        key
        for key in sorted({key for each in settings for key in each})
        if len({each[key] for each in settings if key in each}) > 1
    ]
    ranking = f"metrics.`{metric}`"
    columns = [ranking, *(f"params.`{key}`" for key in varying[:_SHOWN_SETTINGS])]
    return {
        "orderByKey": ranking,
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": {ranking: 120},
    }


def runs_page(store: Store, experiment_id: str) -> str:
    """The end of a link to an experiment's runs. A link can set their order, but no columns."""
    options = {
        "workflowType": "machine_learning",  # or the UI shows traces, and no runs
        "orderByKey": best_first(store, experiment_id)["orderByKey"],
        "orderByAsc": "false",
    }
    return f"/#/experiments/{experiment_id}/runs?{urlencode(options)}"
