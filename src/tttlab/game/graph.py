"""Any game that is written as a Python class: numbered once, and then held as a graph."""

import hashlib
import io
import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.game.exploring import Definition, Unsolvable, explore, refusing
from tttlab.game.solver import minimax_values
from tttlab.game.tables import (
    Game,
    Integers,
    Rows,
    Symmetries,
    Tables,
    require_same_game,
    solved,
    tables_of,
)

_STRUCTURE = ("successor", "mover", "results", "move_names")


class Graph(Game):
    """Its arrays and texts are all that a stored run needs. The rest comes from its definition."""

    def __init__(
        self, arrays: dict[str, Any], token: str, rebuilt: Callable[[], "Graph"] | None
    ) -> None:
        """Two with one `token` are the same in all. `rebuilt` makes it from its class again."""
        self._arrays, self._token, self._rebuilt = arrays, token, rebuilt
        self.name, self.description = str(arrays["name"]), str(arrays["description"])
        self.moves, self.longest = len(arrays["move_names"]), int(arrays["turn"].max()) + 1
        self._definition: Any = None
        self._positions: list[Any] = []

    @classmethod
    def of(cls, name: str, definition: Definition, rebuilt: Callable[[], "Graph"]) -> "Graph":
        arrays = explore(name, definition)._asdict()
        positions, summary = arrays.pop("positions"), (type(definition).__doc__ or name).strip()
        arrays |= {"name": name, "description": summary.partition("\n")[0].rstrip(".")}
        graph = cls(arrays, uuid.uuid4().hex, rebuilt)
        graph._definition, graph._positions = definition, positions
        return graph

    def renamed(self, name: str) -> "Graph":
        return Graph(self._arrays | {"name": name}, self._token + name, self._rebuilt)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._token == other._token

    def __hash__(self) -> int:
        return hash(self._token)

    def __repr__(self) -> str:
        return f"<the game {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return unpacked, (self.packed, self._rebuilt, self._token)

    def __deepcopy__(self, memo: object) -> "Graph":
        return self

    @cached_property
    def packed(self) -> bytes:
        """As a NumPy .npz file."""
        texts = np.frombuffer("\0".join(self._shown).encode(errors="replace"), np.uint8)
        arrays: dict[str, Any] = self._arrays | {"texts": texts}
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @cached_property
    def key(self) -> str:
        parts = (np.ascontiguousarray(self._arrays[name]).tobytes() for name in _STRUCTURE)
        return hashlib.sha256(b"|".join(parts)).hexdigest()[:20]

    @cached_property
    def move_names(self) -> list[int]:
        names: list[int] = self._arrays["move_names"].tolist()
        return [*names, names[-1] + 1]

    @cached_property
    def alternates(self) -> bool:  # type: ignore[override]
        tables = tables_of(self)
        sources, moves = np.nonzero(self.masks)
        targets, movers = tables.successor[sources, moves], tables.mover[sources]
        makers = np.zeros(tables.forfeit, np.uint8)
        makers[targets] = movers
        makers[: tables.open] = 1 - tables.mover
        return not tables.mover[0] and np.array_equal(makers[targets], movers)

    def build(self) -> Tables:
        return solved(self, *(self._arrays[n] for n in ("successor", "turn", "mover", "results")))

    @cached_property
    def _defined(self) -> "Graph":
        """Itself, or if it was stored, the same game from its class."""
        if self._definition is not None:
            return self
        assert self._rebuilt
        require_same_game(self, "The run", graph := self._rebuilt(), "its class now")
        return graph

    def _each(self, read: Callable[[Any], Any], rows: Rows) -> list[Any]:
        """What the definition says of these positions."""
        positions, found = self._defined._positions, list[Any]()
        numbers = np.atleast_1d(np.arange(len(positions))[rows]).tolist()
        with refusing(self.name, self._defined._definition, lambda: positions[numbers[len(found)]]):
            found.extend(map(read, map(positions.__getitem__, numbers)))
        return found

    def position(self, number: int) -> Any:
        """As the game's class holds it, for a bot."""
        position = self._defined._positions[number]
        return getattr(self._defined._definition, "for_bots", lambda own: own)(position)

    @cached_property
    def _shown(self) -> list[str]:
        if "texts" in self._arrays:
            return list(self._arrays["texts"].tobytes().decode().split("\0"))
        show, movers = getattr(self._definition, "show", str), self._arrays["mover"].tolist()
        texts = self._each(lambda each: str(show(each)).rstrip().replace("\0", ""), slice(None))
        if len(set(texts[: len(movers)])) < len(movers):
            texts[: len(movers)] = (f"{t}\nmover {m}" for t, m in zip(texts, movers, strict=False))
        return texts

    def shown(self, position: int) -> str:
        return self._shown[position]

    def texts(self, rows: Rows) -> list[str]:
        found = self._shown[rows] if isinstance(rows, slice) else map(self.shown, np.ravel(rows))
        return ["/".join(text.splitlines()) for text in found]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        texts, count = self.texts(slice(None)), tables_of(self).open
        numbers = {text: number for number, text in reversed(list(enumerate(texts)))}
        if twin := next((text for n, text in enumerate(texts[:count]) if numbers[text] != n), None):
            raise InputError(
                f"Two positions of {self} have the text {twin!r}, so a text cannot stand for a "
                "position. Let its method show give all that matters."
            )
        return numbers

    def position_of(self, text: str) -> int | None:
        return self._numbers.get(text)

    @cached_property
    def _observed(self) -> NDArray[np.int8]:
        """A finished game has no mover, and shows only 0s."""
        if not (observe := getattr(self._defined._definition, "observe", None)):
            raise InputError(
                f"Networks and environments need observations, and {self} has none. Give its class "
                "a method observe(position)."
            )
        shapes = set[tuple[int, ...]]()

        def observed(position: Any) -> NDArray[np.int8]:
            shapes.add((seen := np.asarray(observe(position))).shape)
            if len(shapes) > 1 or not seen.ndim or not ((seen == 0) | (seen == 1)).all():
                raise Unsolvable("observe must give 0s and 1s, always in one shape.", position)
            return seen.astype(np.int8)

        seen = np.array(self._each(observed, slice(tables_of(self).open)))
        return np.concatenate(
            [seen, np.zeros((len(self._arrays["results"]), *seen.shape[1:]), np.int8)]
        )

    def observe(self, rows: Rows, seats: int | Integers | None = None) -> NDArray[np.int8]:
        """A class says only what the mover sees. The other seat sees 0s."""
        seen = np.array(self._observed[rows])
        if seats is not None:
            seen[np.resize(tables_of(self).mover, len(self._observed))[rows] != seats] = 0
        return seen

    @cache  # noqa: B019 - as its tables, they last as long as the process
    def symmetries(self) -> Symmetries | None:
        if not (listed := getattr(self._defined._definition, "symmetries", None)):
            return None
        numbers = {position: number for number, position in enumerate(self._defined._positions)}
        names = self.move_names[:-1]
        columns = {name: move for move, name in enumerate(names)}
        rows: dict[tuple[int, ...], int] = defaultdict(lambda: len(rows), {tuple(names): 0})

        def pairs(position: Any) -> list[tuple[int, int]]:
            found = ((numbers.get(image), moves) for image, moves in listed(position))
            mapped = (
                (n, rows[tuple(moves[m] for m in names)]) for n, moves in found if n is not None
            )
            return list(dict.fromkeys([(numbers[position], 0), *mapped]))

        found = self._each(pairs, slice(None))
        most = max(map(len, found))
        images, mappings = np.array([(each * most)[:most] for each in found], np.uint32).T
        moves = np.array([[columns.get(name, 0) for name in row] for row in rows])
        self._require_true(symmetries := Symmetries(images, mappings, moves))
        return symmetries

    def _require_true(self, symmetries: Symmetries) -> None:
        """Equivalent moves are legal alike, and are worth the same."""
        values, count = minimax_values(self), tables_of(self).open
        for images, mappings in zip(*symmetries[:2], strict=True):
            there = values[
                images[:count, None].clip(max=count - 1), symmetries.moves[mappings[:count]]
            ]
            wrong = (there != values).any(axis=1) | (images[:count] >= count)
            if wrong.any():
                raise InputError(
                    f"The symmetries of {self} are wrong: a move differs from its image in being "
                    f"legal, or in its worth. The position is:\n{self.shown(int(wrong.argmax()))}"
                )


@lru_cache(maxsize=8)
def unpacked(content: bytes, rebuilt: Callable[[], Graph] | None, token: str = "") -> Graph:
    """The game whose `packed` this is."""
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        graph = Graph(dict(file), token or hashlib.sha256(content).hexdigest(), rebuilt)
    vars(graph)["packed"] = content
    return graph
