"""Run every study that the store lacks, and write every figure and page anew."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

for config in sorted((HERE.parent / "experiments").glob("*.yaml")):
    print(f"\n=== {config.stem} ===", flush=True)
    for command in (
        ["-m", "tttlab", f"experiment={config.stem}", "resume=true"],
        [str(HERE / f"{config.stem}.py")],
    ):
        if code := subprocess.run([sys.executable, *command], check=False).returncode:
            sys.exit(code)
