"""Commands to show to a user, written the way that user starts tttlab."""

import os
import shlex
import subprocess
import sys
from pathlib import Path


def command_line(*arguments: str) -> str:
    as_script = Path(sys.argv[0]).stem == "tttlab"
    # run.py sets the variable, as it starts tttlab in an environment that is not on the PATH.
    program = os.environ.get("TTTLAB_COMMAND") or ("tttlab" if as_script else "python -m tttlab")
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{program} {join(arguments)}".strip()
