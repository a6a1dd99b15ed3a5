"""Set up a virtual environment in .venv, then run tttlab or its tests there.

python run.py agent=qlearn opponent=random    any tttlab command line
python run.py reports/rebuild.py              any script
python run.py test                            the tests; further arguments go to pytest
"""

import hashlib
import os
import platform
import shlex
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def versions() -> list[str]:
    """pip's options. The tested versions have no wheels for an Intel Mac, and older ones do."""
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        return ["--prefer-binary"]
    return ["-c", "constraints.txt"]


def install(extra: str) -> None:
    """Install tttlab with `extra`, unless that was done for today's requirements."""
    requirements = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    wanted = hashlib.sha256(b"".join([*requirements, bytes(ROOT)])).hexdigest()
    stamp = ENVIRONMENT / f"installed{extra}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. This takes a few minutes, once.", file=sys.stderr)
    try:
        if not PYTHON.exists() or not any(ENVIRONMENT.glob("*/pip*")):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *versions(), "-e", f".{extra}"], cwd=ROOT, check=True)
    except KeyboardInterrupt:
        print("Interrupted. Run this again to finish the install.", file=sys.stderr)
        sys.exit(130)
    except subprocess.CalledProcessError:
        sys.exit("The install failed, for the reason above. Mend that, and run this again.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit(f"tttlab needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    install("[test]" if testing else "")
    environment = dict(os.environ)
    if testing:
        command = ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:]]
    else:
        is_script = arguments and arguments[0].endswith(".py")
        command = arguments if is_script else ["-m", "tttlab", *arguments]
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        environment["TTTLAB_COMMAND"] = quote([sys.orig_argv[0], sys.argv[0]])
    child = subprocess.Popen([PYTHON, *command], cwd=ROOT if testing else None, env=environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child, which saves its run
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
