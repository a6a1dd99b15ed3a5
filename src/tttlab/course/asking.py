"""Asks a player without leaving a trace.

A class may learn inside `field`, and keep what it learns on itself, on a class or in its module.
So all three are put back before every question.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tttlab.usercode.reach import Reach
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.state import State


def homes_of(player: Any, namespaces: list[dict[str, Any]]) -> list[Any]:
    """The user's modules, and the classes that they define."""
    modules = {namespace["__name__"] for namespace in namespaces}
    values = (value for namespace in namespaces for value in namespace.values())
    classes = [*type(player).__mro__, *(each for each in values if isinstance(each, type))]
    return [*namespaces, *(cls for cls in dict.fromkeys(classes) if cls.__module__ in modules)]


def set_attributes(
    player: Any, namespaces: list[dict[str, Any]], settings: Mapping[str, object]
) -> None:
    """Set each on the player or, if that has none of the name, in its modules."""
    for name, setting in settings.items():
        if hasattr(player, name):
            setattr(player, name, setting)
            continue
        for namespace in namespaces:
            if name in namespace:
                namespace[name] = setting


@contextmanager
def undisturbed(
    player: Any, namespaces: list[dict[str, Any]], settings: Mapping[str, object]
) -> Iterator[Callable[[], Any]]:
    """Yield a function that returns the player as it is now, but with `settings` set.

    Its generators go on between the questions, or they would all draw the same number.
    """
    state = State(Reach([player], homes=homes_of(player, namespaces)))
    generators = Generators(state.generators)
    drawn = generators.state()

    def afresh() -> Any:
        state.restore()
        state.lend_copies()
        set_attributes(player, namespaces, settings)
        return player

    try:
        yield afresh
    finally:
        state.restore()
        generators.set_state(drawn)
