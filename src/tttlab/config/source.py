"""How Hydra finds and reads the YAML files: ours and the user's, by the same rules."""

from dataclasses import asdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tttlab.agents.traits import defaults_of
from tttlab.config.numbers import refuse_ambiguous_in_yaml
from tttlab.config.players import Loading, factory_of
from tttlab.errors import InputError
from tttlab.formats.text import read_text
from tttlab.game.naming import CLASS_GAMES
from tttlab.game.rules import MARKS_GAMES
from tttlab.loop.code_files import PACKAGE
from tttlab.training.plan import Plan, Rewards

DEFAULTS: dict[str, Any] = {
    **{key: value for key, value in asdict(Plan()).items() if key not in ("game", "rewards")},
    "episodes": None,
    "checkpoints": None,
    "against": [],
    "resume": False,
    "objective": "exact/win",
    "timeout": 20,
    "vars": {},
    "tracking": {
        "uri": None,
        "experiment": None,
        "run_name": None,
        "tags": {},
        "retry_seconds": 120,
    },
}
"""Of the keys outside the groups. conf/config.yaml explains them."""

# A default stands once, in Python, and joins the built-in file that explains it.
_DEFAULTS_BY_FILE = {
    "config.yaml": DEFAULTS,
    "win_loss.yaml": asdict(Rewards()),
    "loading.yaml": asdict(Loading()),
    **{f"{name}.yaml": asdict(game) for name, game in MARKS_GAMES.items()},
    **{f"{name}.yaml": {"source": each, "args": {}} for name, each in CLASS_GAMES.items()},
}
_SECTIONS = ("game", "agent", "opponent", "rewards", "tracking")
_SUFFIXES = (".yaml", ".yml")
_MAX_MEGABYTES = 1
# Where else a group's options are: any agent is an opponent, and studies have their own folder.
_ALSO_IN = {"opponent": ["agent"], "experiment": ["experiments", "../experiments"]}


def _is_yaml(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def find_config(name: str, folders: list[Path]) -> tuple[Path, str]:
    """The folder and the file that --config-name means: in one of `folders`, or a path."""
    names = [name] if _is_yaml(name) else [name + suffix for suffix in _SUFFIXES]
    # A config.yaml that is missing must not silently be ours.
    places = [*folders, Path()] if _is_yaml(name) else [*folders, built_in_folder(), Path()]
    for place, each in product(places, names):
        if (file := (place / each).absolute()).is_file():
            inside = place in folders and not Path(each).is_absolute() and ".." not in each
            return (place.absolute(), each) if inside else (file.parent, file.name)
    raise InputError(f"{name} cannot be read: there is no such config. Give its path.")


@cache
def built_in_folder() -> Path:
    """A checkout's conf/ wins over the copy that an install has made of it."""
    checkout = PACKAGE.parents[1]
    in_checkout = PACKAGE.parent.name == "src" and (checkout / "conf" / "config.yaml").is_file()
    return (checkout if in_checkout else PACKAGE) / "conf"


class FolderSource(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return "tttlab"

    def _places(self, config_path: str) -> list[Path]:
        group, _, rest = config_path.partition("/")
        return [Path(self.path, folder, rest) for folder in (group, *_ALSO_IN.get(group, []))]

    def _file(self, config_path: str) -> Path | None:
        suffixes = [""] if _is_yaml(config_path) else _SUFFIXES
        files = (Path(f"{at}{suffix}") for at in self._places(config_path) for suffix in suffixes)
        return next((file for file in files if file.is_file()), None)

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path)
        assert file is not None
        text = read_text(file, _MAX_MEGABYTES)
        try:
            header = self._get_header_dict(text)
            config = OmegaConf.create(_parsed(file, text))
        except InputError:
            raise
        except (yaml.YAMLError, OmegaConfBaseException, ValueError, RecursionError) as error:
            raise InputError(f"{file}{_fault(error)}") from error
        if config_path.startswith("experiment/") and header["package"] is None:
            header["package"] = "_global_"
        return ConfigResult(self.provider, self.full_path(), config, header)

    def available(self) -> bool:
        return Path(self.path).is_dir()

    def is_group(self, config_path: str) -> bool:
        return any(place.is_dir() for place in self._places(config_path))

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def list(self, config_path: str, results_filter: ObjectType | None) -> "Names":
        entries = [entry for place in self._places(config_path) for entry in place.glob("*")]
        groups = {entry.name for entry in entries if entry.is_dir()}
        configs = {entry.stem for entry in entries if entry.suffix in _SUFFIXES}
        wanted = {ObjectType.GROUP: groups, ObjectType.CONFIG: configs}
        return sorted(wanted[results_filter] if results_filter else groups | configs)


Names = list[str]  # inside the class, `list` is the method that Hydra asks for


@cache
def _parsed(file: Path, text: str) -> Any:
    """Every job of a sweep reads the same files again."""
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode | None):
        raise InputError(f"{file} must hold lines of the form `key: value`.")
    config: Any = OmegaConf.to_container(OmegaConf.create(text))
    if built_in_folder() in file.parents:
        target = config.get("_target_", "")
        defaults = defaults_of(factory_of(target)) if "." in target else {}
        return _DEFAULTS_BY_FILE.get(file.name, defaults) | config
    _check_as_written(file, "", root)
    return config


def _check_as_written(file: Path, key: str, node: yaml.Node | None) -> None:
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            _check_as_written(file, f"{key}.{name.value}".lstrip("."), value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_as_written(file, key, item)
    elif isinstance(node, yaml.ScalarNode) and not node.style and not key.startswith("sweep"):
        try:
            if key in _SECTIONS and not node.value:
                raise InputError(f"nothing is under {key}. Indent its keys, or remove the line.")
            if not key.startswith("tracking.") or node.tag.endswith(":int"):
                refuse_ambiguous_in_yaml(key, node.value)
        except InputError as error:
            raise InputError(f"{file}, line {node.start_mark.line + 1}: {error}") from error


def _fault(error: Exception) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return f" is not valid YAML: {str(error).splitlines()[0]}"
    problem = str(error.problem)
    if "\\t" in problem or "tab char" in problem:
        problem += ". Indent with spaces, not tabs"
    return f", line {error.problem_mark.line + 1}: {problem}."
