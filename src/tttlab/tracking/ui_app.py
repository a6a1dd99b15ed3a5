"""MLflow's own web app, in which every experiment opens with its runs, the best first.

MLflow opens an experiment on a page of traces, and takes an order and columns only from a link. So
this sends each link to an experiment through a redirect.
"""

import os
from pathlib import Path
from typing import Any

from tttlab.tracking.browsing import runs_page
from tttlab.tracking.sqlite_file import artifact_folder
from tttlab.tracking.store import Store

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


def web_server(store: Store) -> Any:
    """A uvicorn server. It takes an opened store, as MLflow would upgrade any other."""
    import uvicorn  # before MLflow's server, which then turns on its checks of hosts and origins
    from flask import redirect
    from mlflow.server import app, constants, fastapi_app

    file = store.address.file
    artifacts = (artifact_folder(file) if file else Path("mlruns").absolute()).as_uri()
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = store.address.uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = artifacts
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    app.view_functions["serve"] = lambda: page.replace("</head>", f"{_SCRIPT}</head>")
    app.get("/best/<int:number>")(lambda number: redirect(runs_page(store, str(number))))
    return uvicorn.Server(uvicorn.Config(fastapi_app.app, log_level="critical"))
