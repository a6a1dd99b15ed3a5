import platform
import runpy

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("system", "machine", "pinned"),
    [("Darwin", "x86_64", False), ("Darwin", "arm64", True), ("Linux", "x86_64", True)],
)
def test_only_an_intel_mac_installs_other_versions(monkeypatch, system, machine, pinned):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    options = runpy.run_path(str(ROOT / "run.py"))["versions"]()
    assert ("constraints.txt" in options, "--prefer-binary" in options) == (pinned, not pinned)
