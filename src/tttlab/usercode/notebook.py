"""Runs a Jupyter notebook in IPython's own shell, without its shell commands."""

import json
from types import ModuleType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from tttlab.errors import InputError
from tttlab.usercode.calls import PlayerError


def _code_cells(notebook: str) -> list[str]:
    try:
        cells = json.loads(notebook)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("It is no Jupyter notebook of version 4.") from error


def run_notebook(notebook: str, module: ModuleType, folder: str) -> list[str]:
    """Run its cells in `module`, and return the commands that were left out.

    `folder` is for IPython's own files.
    """
    left_out: list[str] = []
    errors: list[BaseException | None] = []

    def leave_out(command: str, *_: object, **__: object) -> list[str]:
        left_out.append(command.strip())
        return []

    settings = Config({"HistoryManager": {"enabled": False}})
    shell: Any = InteractiveShell.instance(config=settings, ipython_dir=folder, user_module=module)
    shell.system = shell.getoutput = leave_out
    shell.enable_matplotlib = lambda *_, **__: (None, "agg")
    for name in ("script", "bash", "sh", "cmd", "python", "python2", "python3", "perl", "ruby"):
        shell.register_magic_function(lambda *_, name=name: leave_out(f"%%{name}"), "cell", name)
    # The event also tells of a cell within a magic, such as %%capture, which hides its error.
    shell.events.register(
        "post_run_cell", lambda done: errors.append(done.error_before_exec or done.error_in_exec)
    )
    for number, cell in enumerate(_code_cells(notebook), 1):
        shell.run_cell(cell, store_history=True)
        if error := next(filter(None, errors), None):
            raise PlayerError.of(error, f"Its code cell {number}")
    return left_out
