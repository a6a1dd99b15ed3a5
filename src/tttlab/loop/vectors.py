"""The compiled forms of agents/vectors.py, with the very same results.

LLVM vectorises plain loops too, but at half the speed on rows this short, and no sum among them.
"""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from tttlab.agents.vectors import LANES, span, total, where_positive, zeros

REPLACED = {span, total, where_positive, zeros}

_LANE, _WORD, _SINGLES = ir.IntType(32), ir.IntType(64), ir.VectorType(ir.FloatType(), LANES)
_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}


class Vector(types.Type):
    """LANES float32 numbers, as one value."""


class Span(types.Type):
    """The number of a vector within its row."""


def _define(function: Any, signature: Any, generate: Callable[..., Any]) -> None:
    """On these types, let `generate(builder, *arguments)` write the code for `function`."""

    class Template(AbstractTemplate):
        def generic(self, given: Any, keywords: Any) -> Any:
            return signature if tuple(map(types.unliteral, given)) == signature.args else None

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        if arguments and isinstance(kind := signature.args[0], types.Array):
            arguments = [context.make_array(kind)(context, builder, arguments[0]), *arguments[1:]]
        return generate(builder, *arguments)

    infer_global(function)(Template)
    lower_builtin(function, *signature.args)(lower)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(lanes))


def _lane_by_lane(instruction: str, builder: Any, *operands: Any) -> Any:
    def repeated(number: Any) -> Any:
        vector = builder.insert_element(_SINGLES(None), number, _LANE(0))
        return _shuffled(builder, vector, [0] * LANES)

    vectors = [each if each.type == _SINGLES else repeated(each) for each in operands]
    return getattr(builder, instruction)(*vectors)


def _address(builder: Any, rows: Any, place: Any) -> Any:
    row, number = cgutils.unpack_tuple(builder, place)
    start = builder.gep(rows.data, [builder.mul(row, builder.extract_value(rows.shape, 1))])
    return builder.gep(builder.bitcast(start, _SINGLES.as_pointer()), [number])


def _load(builder: Any, rows: Any, place: Any) -> Any:
    return builder.load(_address(builder, rows, place), align=4)


def _store(builder: Any, rows: Any, place: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, rows, place), align=4)


def _sqrt(builder: Any, vector: Any) -> Any:
    kind, name = ir.FunctionType(_SINGLES, [_SINGLES]), f"llvm.sqrt.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _where_positive(builder: Any, test: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<=", test, _SINGLES(None)), _SINGLES(None), vector)


def _total(builder: Any, vector: Any) -> Any:
    while half := vector.type.count // 2:
        halves = (_shuffled(builder, vector, [*range(n, n + half)]) for n in (0, half))
        vector = builder.fadd(*halves)
    return builder.extract_element(vector, _LANE(0))


@cache
def install() -> None:
    register_model(Vector)(partial(models.PrimitiveModel, be_type=_SINGLES))
    register_model(Span)(partial(models.PrimitiveModel, be_type=_WORD))
    vector, columns, single, whole = Vector("Vector"), Span("Span"), types.float32, types.int64
    rows, place = single[:, ::1], types.Tuple([whole, columns])

    _define(span, columns(whole), lambda builder, number: number)
    _define(zeros, vector(), lambda builder: _SINGLES(None))
    _define(operator.getitem, vector(rows, place), _load)
    _define(operator.setitem, types.none(rows, place, vector), _store)
    _define(np.sqrt, vector(vector), _sqrt)
    _define(where_positive, vector(vector, vector), _where_positive)
    _define(total, single(vector), _total)
    for name, instruction in _INSTRUCTIONS.items():
        for operands in ((vector, vector), (vector, single), (single, vector)):
            for function in (getattr(operator, name), getattr(operator, f"i{name}")):
                _define(function, vector(*operands), partial(_lane_by_lane, instruction))
