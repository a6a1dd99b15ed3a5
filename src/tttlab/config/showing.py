"""Hydra's flags that print and run nothing: --cfg, --info and shell completion."""

import argparse
import sys
from contextlib import ExitStack, suppress
from typing import Any
from unittest import mock

from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from tttlab.config.composer import Composer, Request, plain_errors
from tttlab.config.hydra_settings import logging_put_back
from tttlab.errors import InputError


def show_config(request: Request, part: str, package: str | None, resolve: bool) -> None:
    with plain_errors():
        HydraConfig.instance().set_config(request.first)
        if resolve:
            OmegaConf.set_readonly(request.first.hydra, False)
            OmegaConf.resolve(request.first)
        shown: Any = OmegaConf.to_container(request.first)
    shown = {
        key: shown[key] for key in shown if part == "all" or (key == "hydra") == (part != "job")
    }
    keys = package.split(".") if package and package != "_global_" else []
    for key in keys:
        if not isinstance(shown, dict) or key not in shown:
            raise InputError(f"--package: this config has no {package}.")
        shown = shown[key]
    print(OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n", end="")


def show_info(request: Request, topic: str) -> None:
    first_job = [word.choices[0] for word in request.words.values()]
    with plain_errors(), logging_put_back():
        request.composer.hydra.show_info(topic, request.composer.name, first_job)


def complete(composer: Composer, words: list[str]) -> None:
    with ExitStack() as patches:
        # The script completes the command `tttlab`. A query builds Hydra's own parser, which
        # Python 3.14 refuses, and half a word must not bring an error.
        patches.enter_context(mock.patch.object(sys, "argv", ["tttlab"]))
        patches.enter_context(
            mock.patch.object(argparse.ArgumentParser, "_check_help", create=True)
        )
        is_query = any(word.startswith("query=") for word in words)
        with suppress(Exception, SystemExit) if is_query else plain_errors():
            composer.hydra.shell_completion(composer.name, words)
