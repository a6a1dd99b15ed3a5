"""Commands to show to a user, written so that they work as that user starts tttlab."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path


def quoted(arguments: Iterable[str]) -> str:
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


def command_line(*arguments: str) -> str:
    as_script = Path(sys.argv[0]).stem == "tttlab"
    # run.py sets the variable, as it starts tttlab in an environment that is not on the PATH.
    program = os.environ.get("TTTLAB_COMMAND") or ("tttlab" if as_script else "python -m tttlab")
    return f"{program} {quoted(arguments)}".strip()


def module_line(*arguments: str, **variables: str) -> str:
    """A command such as pip's or MLflow's, from tttlab's own environment, with these variables."""
    settings = [
        f'set "{name}={value}" &&' if os.name == "nt" else f"{name}={shlex.quote(value)}"
        for name, value in variables.items()
    ]
    return " ".join([*settings, quoted([sys.executable, "-m", *arguments])])
