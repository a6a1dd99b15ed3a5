"""MLflow's own web app, in which every experiment opens with its runs, the best first.

MLflow opens an experiment on a page of traces, and its runs in the order of their start, unless the
browser remembers otherwise. So this fills that memory, which MLflow reads on every way to the page.
"""

import os
from pathlib import Path
from typing import Any

from tttlab.tracking.browsing import best_first
from tttlab.tracking.recorder import end_dead_runs
from tttlab.tracking.sqlite_file import artifact_folder
from tttlab.tracking.store import Store

_SCRIPT = r"""<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
const read = Storage.prototype.getItem, askedAt = {};
Storage.prototype.getItem = function (key) {
  const id = key.match(/-ExperimentPage-\["(\d+)"\]-ReactComponentState$/)?.[1];
  if (id && !(Date.now() - askedAt[id] < 2000)) {
    const request = new XMLHttpRequest();
    request.open("GET", `/best-first/${id}`, false);
    request.send();
    askedAt[id] = Date.now();
    // A user's own order and columns stay, until other settings vary.
    const view = request.responseText, own = JSON.parse(read.call(this, key));
    if (request.status === 200 && !(own && this[`tttlab-${id}`] === view)) {
      this[`tttlab-${id}`] = view;
      this[key] = JSON.stringify({ ...own, ...JSON.parse(view) });
    }
  }
  return read.call(this, key);
};
</script>"""


def web_server(store: Store) -> Any:
    """A uvicorn server. It takes an opened store, as MLflow would upgrade any other."""
    import uvicorn  # before MLflow's server, which then turns on its checks of hosts and origins
    from mlflow.server import app, constants, fastapi_app

    file = store.address.file
    artifacts = (artifact_folder(file) if file else Path("mlruns").absolute()).as_uri()
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = store.backend_uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = artifacts
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    app.view_functions["serve"] = lambda: page.replace("</head>", f"{_SCRIPT}</head>")

    @app.get("/best-first/<int:number>")
    def view(number: int) -> dict[str, Any]:
        end_dead_runs(store, str(number))
        return best_first(store, str(number))

    return uvicorn.Server(uvicorn.Config(fastapi_app.app, log_level="critical"))
