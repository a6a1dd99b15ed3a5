"""What is wrong with an agent, drawn from what it does."""

from tttlab.findings.verdict import diagnose

__all__ = ["diagnose"]
