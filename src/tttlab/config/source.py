"""How Hydra finds and reads the YAML files: ours and the user's, by the same rules."""

from pathlib import Path

import yaml
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tttlab.errors import InputError
from tttlab.formats.text import read_text
from tttlab.loop.code_files import PACKAGE

_SUFFIXES = (".yaml", ".yml")
_MAX_MEGABYTES = 1
# Where else a group's options are: any agent is an opponent, and studies have their own folder.
_ALSO_IN = {"opponent": ["agent"], "experiment": ["experiments", "../experiments"]}


def is_yaml(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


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
        suffixes = [""] if is_yaml(config_path) else _SUFFIXES
        files = (Path(f"{at}{suffix}") for at in self._places(config_path) for suffix in suffixes)
        return next((file for file in files if file.is_file()), None)

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path)
        assert file is not None
        text = read_text(file, _MAX_MEGABYTES)
        try:
            header = self._get_header_dict(text)
            config = OmegaConf.create(text)
        except (yaml.YAMLError, OmegaConfBaseException, ValueError, RecursionError) as error:
            raise InputError(f"{file}{_fault(error)}") from error
        except AssertionError:  # OmegaConf's answer to a file that holds one bare number
            config = OmegaConf.create([])
        if not isinstance(config, DictConfig):
            raise InputError(f"{file} must hold lines of the form `key: value`.")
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


def _fault(error: Exception) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return f" is not valid YAML: {str(error).splitlines()[0]}"
    problem = str(error.problem)
    if "\\t" in problem or "tab char" in problem:
        problem += ". Indent with spaces, not tabs"
    return f", line {error.problem_mark.line + 1}: {problem}."
