"""A launcher that hands tttlab each batch of a sweep whole, to check before the real one runs it.

Hydra takes launchers only from this package, and every Hydra program imports it: keep it light.
"""

from collections.abc import Sequence
from typing import Any

from hydra.plugins.launcher import Launcher


class WholeBatches(Launcher):
    def __init__(self, **settings_of_the_real_launcher: object) -> None:
        pass

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self._context, self._take_batch, self._config = hydra_context, task_function, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Any:
        return self._take_batch(self._context, self._config, job_overrides)
