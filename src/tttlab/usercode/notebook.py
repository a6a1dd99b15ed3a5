"""A Jupyter notebook as a script, and a shell for the magics in it."""

import json
import re
import sys
from pathlib import Path
from typing import Any

_RUN_THEIR_CODE = ("time", "capture", "prun")
_HARMLESS = re.compile(
    r"(matplotlib|pylab|(re)?load_ext|autoreload|config|pip3?|conda|apt(-get)?|ls|dir|pwd|cat|echo|"
    r"whos?|pinfo2?|html|markdown|latex|javascript|js|nvidia-smi|python3? (-m pip|--version))\b"
)


def script_of(notebook: str) -> str:
    """Its code cells, as IPython runs them. Raise ValueError if it is no notebook."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        cells = json.loads(notebook)["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(error) from error
    transformer, script = TransformerManager(), ""  # type: ignore[no-untyped-call]
    for text in texts:
        text = re.sub(rf"\A\s*%%({'|'.join(_RUN_THEIR_CODE)})\b.*\n", "", text)
        text = re.sub(r"\A\s*((pip|conda) [^=(\n]*.*|ls|pwd)\s*\Z", r"%\1", text)  # automagic
        script += transformer.transform_cell(text)
    return script


class Shell:
    """What `get_ipython()` returns. It runs what is Python, and starts no program."""

    def __init__(self) -> None:
        self.not_run: list[str] = []
        """The lines that were left out, and may have had an effect."""

    def __call__(self) -> "Shell":
        return self

    def _leave_out(self, escape: str, line: str) -> None:
        if not _HARMLESS.match(line.strip()) and f"{escape}{line.strip()}" not in self.not_run:
            self.not_run.append(f"{escape}{line.strip()}")

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = sys._getframe(1)
        if name == "run" and line.endswith(".py") and Path(line).is_file():
            return exec(compile(Path(line).read_bytes(), line, "exec"), caller.f_globals)
        if name not in _RUN_THEIR_CODE:
            return self._leave_out("%", f"{name} {line}")
        try:
            code = compile(line.strip(), f"%{name}", "eval")
        except SyntaxError:
            code = compile(line.strip(), f"%{name}", "exec")
        return eval(code, caller.f_globals, caller.f_locals)

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        file = Path(line.strip())
        if name == "writefile" and file.name == line.strip() and not line.startswith("-"):
            file.write_text(cell, encoding="utf-8")
        else:
            self._leave_out("%%", f"{name} {line}")

    def system(self, command: str) -> list[str]:
        self._leave_out("!", command)
        return []

    getoutput = system
