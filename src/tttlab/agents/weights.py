"""The arrays in which an agent learns outside its tables: how they start, and what is kept."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.agents.interface import Rng, copied, parts
from tttlab.agents.network import Network
from tttlab.agents.table import Table
from tttlab.errors import InputError

Arrays = Mapping[str, NDArray[Any]]
"""By the path of fields that leads to each, as in q.first.now."""


def arrays_of(whole: object) -> Arrays:
    """Every writable array, but for tables and parts that choose theirs with `arrays_to_save`."""
    return dict(_arrays(whole, ""))


def _arrays(part: object, path: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if not isinstance(part, tuple) or isinstance(part, Table):
        return
    fields = dict(zip(getattr(part, "_fields", range(len(part))), part, strict=True))
    own = part.arrays_to_save() if hasattr(part, "arrays_to_save") else fields
    for name, field in own.items():
        if isinstance(field, np.ndarray) and field.flags.writeable:
            yield f"{path}{name}", field
    for name, field in fields.items():
        yield from _arrays(field, f"{path}{name}.")


def restore_arrays(agent: object, saved: Arrays) -> None:
    own = arrays_of(agent)
    for name, array in saved.items():
        if name not in own or (own[name].shape, own[name].dtype) != (array.shape, array.dtype):
            here = f"shape {own[name].shape} of {own[name].dtype}" if name in own else "none"
            raise InputError(
                f"the saved {name} has shape {array.shape} of {array.dtype}, and this agent has "
                f"{here}. Give it the saved run's sizes, such as hidden, or set frozen=true."
            )
        own[name][...] = array


def drawing_parts(agent: object) -> list[Any]:
    """The parts that start from random weights."""
    return [part for part in parts(agent) if hasattr(part, "draw_start")]


def draw_start(agent: object, rng: Rng) -> None:
    for part in drawing_parts(agent):
        part.draw_start(rng)


def shared_start(agent: object) -> str | None:
    """A warning, if weights look as if a factory drew them once for all seeds."""
    starts = copied(agent), copied(agent)
    for seed, start in enumerate(starts):
        draw_start(start, np.random.default_rng(seed))
    one, other = map(arrays_of, starts)
    for name, array in one.items():
        if array.dtype.kind == "f" and np.array_equal(array, other[name]):
            with np.errstate(invalid="ignore"):
                steps = np.diff(array.ravel()[:1000])
            # Random numbers go up and down. A constant or a schedule does not.
            if min((steps > 0).sum(), (steps < 0).sum()) > max(2, len(steps) / 4):
                return (
                    f"Every seed starts from the same {name}, so error bars will be too narrow if "
                    "it is random. Draw it in a method draw_start(self, rng) of the agent."
                )
    return None


def divergence(agent: object, largest_return: float) -> str | None:
    """The sign that an agent has diverged, if there is one: NaN, or an absurd output."""
    for part in drawing_parts(agent):
        if isinstance(part, Network) and part.peak[0] > max(10 * largest_return, 100):
            return f"its network gave an output of {part.peak[0]:.3g}"
        for name, array in arrays_of(part).items():
            if array.dtype.kind == "f" and np.isnan(array).any():
                return f"its {name} holds NaN"
    return None
