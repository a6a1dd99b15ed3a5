"""Faster machine code for the small steps that take the most time, with the very same results.

Uncompiled code uses the plain forms, and the tests compare the two.
"""

# numba's annotations lack its options, and miscount the arguments of intrinsics.
# mypy: disable-error-code="call-arg, arg-type"

import sys
import time
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv.castgraph import Conversion
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_cast,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from tttlab.agents.interface import own_turns
from tttlab.agents.table import write_and_rank
from tttlab.game.fieldsets import bits, random_bits
from tttlab.game.fieldsets import size as set_size
from tttlab.game.tables import Game, assume_width, prefetch
from tttlab.loop.episodes import thread_seconds

REPLACED = {assume_width, bits, own_turns, set_size, prefetch, random_bits, write_and_rank}
REPLACED |= {thread_seconds}

_WORD, _DOUBLE, _LANE = ir.IntType(64), ir.DoubleType(), ir.IntType(32)


def _four(kind: Any) -> Any:
    return ir.VectorType(kind, 4)


class SFC64Generator(types.NumPyRandomGeneratorType):
    """To numba a Generator like any other, but that `random()` needs no call through a pointer."""

    def __init__(self) -> None:
        super().__init__("SFC64Generator")
        self.name = "SFC64Generator"

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.NumPyRandomGeneratorType) else None


class GameType(types.Opaque):
    """A game as a type, which makes its sizes constants: loops over moves are then unrolled."""

    SIZES = ("rows", "columns", "fields", "moves", "alternates")

    def __init__(self, game: Game) -> None:
        self.sizes = {name: getattr(game, name) for name in self.SIZES if hasattr(game, name)}
        super().__init__(f"Game({self.sizes})")


typeof_impl.register(Game)(lambda game, _: GameType(game))


def _install_games(options: dict[str, object]) -> None:
    def constant(name: str) -> Any:
        def attribute(game: Any) -> Any:
            size = game.sizes.get(name)
            return None if size is None else lambda game: size

        return attribute

    register_model(GameType)(models.OpaqueModel)
    unbox(GameType)(lambda _, game, call: NativeValue(game))
    for name in GameType.SIZES:
        overload_attribute(GameType, name, jit_options=options, strict=False)(constant(name))


def type_of(value: object) -> Any:
    if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.SFC64:
        return SFC64Generator()
    return numba.typeof(value)


@intrinsic
def _as_view(_: Any, array: Any) -> Any:
    """Without reference counting a function may not return an array, but a memoryview it may."""
    view = types.MemoryView(array.dtype, array.ndim, array.layout)
    return view(array), lambda context, builder, signature, arguments: arguments[0]


@intrinsic
def _next_bits(_: Any, bit_generator: Any) -> Any:
    """The top 53 bits of NumPy's `sfc64_next`, on NumPy's own state."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = cgutils.create_struct_proxy(bit_generator)(context, builder, value=arguments[0])
        state = builder.inttoptr(fields.state, _WORD.as_pointer())
        places = [builder.gep(state, [_WORD(n)]) for n in range(4)]
        a, b, c, counter = map(builder.load, places)
        drawn = builder.add(builder.add(a, b), counter)
        rotated = builder.or_(builder.shl(c, _WORD(24)), builder.lshr(c, _WORD(40)))
        following = (
            builder.xor(b, builder.lshr(b, _WORD(11))),
            builder.add(c, builder.shl(c, _WORD(3))),
            builder.add(rotated, drawn),
            builder.add(counter, _WORD(1)),
        )
        for value, place in zip(following, places, strict=True):
            builder.store(value, place)
        return builder.lshr(drawn, _WORD(11))

    return types.int64(bit_generator), generate


@intrinsic
def _write_and_rank(_: Any, game: Any, values: Any, position: Any, move: Any, value: Any) -> Any:
    """On vectors of four fields, read first: reading just after a write stalls."""
    moves = game.sizes["moves"]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, array, position, move, value = arguments

        def shuffled(vector: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(vector, vector, _four(_LANE)(lanes))

        def repeated(number: Any) -> Any:
            vector = builder.insert_element(_four(number.type)(None), number, _LANE(0))
            return shuffled(vector, [0, 0, 0, 0])

        def four_from(field: int) -> Any:
            place = builder.bitcast(builder.gep(row, [_WORD(field)]), _four(_DOUBLE).as_pointer())
            fields = _four(_WORD)(list(range(field, field + 4)))
            written = builder.icmp_signed("==", fields, repeated(move))
            return builder.select(written, repeated(value), builder.load(place, align=8))

        def higher(new: Any, old: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", new, old), new, old)

        data = context.make_array(values)(context, builder, array).data
        row = builder.gep(data, [builder.mul(position, _WORD(moves))])
        parts = {field: four_from(field) for field in (0, *range(moves % 4 or 4, moves, 4))}
        builder.store(value, builder.gep(row, [move]))

        best = shuffled(parts[0], [0, 0, 0, 0])
        for field, part in parts.items():
            if field or 1 not in parts:  # otherwise the next part has the rest of the first
                best = higher(part, best)
        for lanes in ([2, 3, 0, 1], [1, 0, 3, 2]):
            best = higher(shuffled(best, lanes), best)
        fields = _WORD(0)
        for field, part in parts.items():
            equal = builder.bitcast(builder.fcmp_ordered("==", part, best), ir.IntType(4))
            fields = builder.or_(fields, builder.shl(builder.zext(equal, _WORD), _WORD(field)))
        results = [builder.extract_element(best, _LANE(0)), fields]
        return context.make_tuple(builder, signature.return_type, results)

    result = types.Tuple([types.float64, types.int64])
    return result(game, values, types.int64, types.int64, types.float64), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        indices = cgutils.unpack_tuple(builder, arguments[1])
        entry = cgutils.get_item_pointer(context, builder, array, whole, indices)
        place = builder.bitcast(entry, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, _LANE, _LANE, _LANE])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [place, _LANE(0), _LANE(3), _LANE(1)])  # to read, soon, as data

    return types.void(array, types.UniTuple(types.intp, array.ndim)), generate


@intrinsic
def _thread_seconds(_: Any) -> Any:
    """The system's call behind `time.thread_time`. Going through Python would wait for its lock."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        times = cgutils.alloca_once(builder, _WORD, 4)
        places = [builder.gep(times, [_WORD(n)]) for n in range(4)]
        if sys.platform == "win32":
            name, given, units = "GetThreadTimes", [_WORD(-2), *places], {2: 1e-7, 3: 1e-7}
        else:
            clock = _LANE(time.CLOCK_THREAD_CPUTIME_ID)
            name, given, units = "clock_gettime", [clock, times], {0: 1.0, 1: 1e-9}
        kind = ir.FunctionType(_LANE, [each.type for each in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)
        parts = [builder.sitofp(builder.load(places[n]), _DOUBLE) for n in units]
        return builder.fadd(*map(builder.fmul, parts, map(_DOUBLE, units.values())))

    return types.float64(), generate


@intrinsic
def _count_bits(_: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def _assume(_: Any, truth: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.assume(arguments[0])

    return types.void(types.boolean), generate


@cache
def install(**options: object) -> None:
    """Needed only to compile, and numba's modules for Generators are slow to import."""
    from numba.np.random import generator_core, generator_methods

    _install_games(options)
    register_model(SFC64Generator)(generator_core.NumPyRandomGeneratorTypeModel)
    lower_cast(SFC64Generator, types.NumPyRandomGeneratorType)(lambda *given: given[-1])

    @overload_method(SFC64Generator, "random", jit_options=options, strict=False)
    def random(rng: Any, size: Any = None, dtype: Any = np.float64) -> Any:
        given = [getattr(each, "value", each) for each in (size, dtype)]  # numba wraps defaults
        if given[0] is None and given[1] is np.float64:
            return lambda rng, size=None, dtype=np.float64: _next_bits(rng.bit_generator) * 2.0**-53
        return generator_methods.NumPyRandomGeneratorType_random(rng, size, dtype)

    @overload(random_bits, jit_options=options, strict=False)
    def unconverted(rng: Any) -> Any:
        if isinstance(rng, SFC64Generator):
            return lambda rng: _next_bits(rng.bit_generator)
        return random_bits

    @overload(thread_seconds, jit_options=options, strict=False)
    def timed() -> Any:
        return lambda: _thread_seconds()

    @overload(set_size, jit_options=options, strict=False)
    def counted(fields: Any) -> Any:
        return lambda fields: _count_bits(fields)

    @overload(bits, jit_options=options, strict=False)
    def signed(fields: Any) -> Any:
        return lambda fields: np.int64(fields)

    @overload(own_turns, jit_options=options, strict=False)
    def of_one_type(game: Any, spaced: Any, listed: Any) -> Any:
        if game.sizes["alternates"]:
            return lambda game, spaced, listed: spaced
        return lambda game, spaced, listed: _as_view(listed)

    @overload(assume_width, jit_options=options, strict=False)
    def assumed(array: Any, width: Any) -> Any:
        return lambda array, width: _assume(array.shape[1] == width)

    @overload(prefetch, jit_options=options, strict=False)
    def hinted(array: Any, index: Any) -> Any:
        return lambda array, index: _prefetch(array, index)

    @overload(write_and_rank, jit_options=options, strict=False)
    def vectorised(game: Any, values: Any, position: Any, move: Any, value: Any) -> Any:
        if values == types.float64[:, ::1] and game.sizes["moves"] >= 4:
            return lambda game, values, position, move, value: _write_and_rank(
                game, values, position, move, value
            )
        return write_and_rank
