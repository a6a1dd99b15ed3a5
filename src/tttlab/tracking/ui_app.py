"""MLflow's own web app, in which every experiment opens with its runs, the best first.

MLflow opens an experiment on a page of traces, and takes an order and columns only from a link. So
this sends each link to an experiment through a redirect. `mlflow ui --app-name tttlab` serves it.
"""

import os
from pathlib import Path

from flask import redirect
from mlflow.server import app as flask_app
from mlflow.server.fastapi_app import app as app
from werkzeug import Response

from tttlab.tracking.address import resolve_address
from tttlab.tracking.browsing import BACKEND, runs_page
from tttlab.tracking.store import open_store

_SCRIPT = r"""<script>
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const id = link?.hash.match(/^#\/experiments\/(\d+)(\/runs)?(\?workflowType=\w+)?$/)?.[1];
  if (id) {
    link.href = `/best/${id}`;
    event.stopPropagation();  // so that the browser follows the link, and not MLflow's router
  }
}, true);
</script>"""


def _index() -> str:
    page = Path(str(flask_app.static_folder), "index.html").read_text(encoding="utf-8")
    return page.replace("</head>", f"{_SCRIPT}</head>")


flask_app.view_functions["serve"] = _index


@flask_app.route("/best/<int:experiment_id>")
def _best_first(experiment_id: int) -> Response:
    store = open_store(resolve_address(os.environ[BACKEND]), writing=False)
    return redirect(runs_page(store, str(experiment_id)))
