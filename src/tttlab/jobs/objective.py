"""What a sweep is ranked by and a search looks for: a metric's last value, or its area."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tttlab.config.job import Job
from tttlab.errors import InputError, suggest
from tttlab.reporting.area import AREA, area


def require_objective(job: Job, metrics: Sequence[str]) -> None:
    """Raise InputError unless a run with these metrics will have a value for its objective."""
    if (metric := job.objective.removeprefix(AREA)) not in metrics:
        raise InputError(
            f"objective must be a metric of the run, or {AREA} and one, not {job.objective}."
            f"{suggest(metric, metrics)} They are: {', '.join(metrics)}."
        )
    if wants_area(job) and len(job.plan.checkpoint_episodes()) < 2:
        raise InputError(f"objective={job.objective} needs two checkpoints or more.")


def wants_area(job: Job) -> bool:
    return job.objective.startswith(AREA)


def area_objective(job: Job, curves: Any) -> dict[str, float]:
    """The objective by its name, from the columns of a finished run, in order of seeds."""
    episodes = np.unique(curves["episode"])
    values = np.asarray(curves[job.objective.removeprefix(AREA)]).reshape(-1, len(episodes))
    return {job.objective: float(area(episodes, values).mean())}
