"""What a function's compiled code says of it. That serves where there is no source, too."""

import dis
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any

_DECISIONS = ("COMPARE_OP", "CONTAINS_OP", "POP_JUMP", "JUMP_IF", "BINARY_SUBSCR")


@dataclass
class Line:
    """A local is called `function:name`. Any other variable or attribute goes by its name."""

    number: int = 0
    loads: set[str] = field(default_factory=set)
    stores: set[str] = field(default_factory=set)  # a line that returns stores its function's name
    constants: list[Any] = field(default_factory=list)
    decides: bool = False  # it compares, branches or indexes


def _names(code: CodeType, op: dis.Instruction) -> list[str]:
    if op.opcode in dis.hasname or op.opname.endswith("_DEREF"):
        return [op.argval]
    if "_FAST" in op.opname:
        names = op.argval if isinstance(op.argval, tuple) else [op.argval]
        return [f"{code.co_name}:{name}" for name in names]
    return []


@cache
def lines_of(code: CodeType) -> list[Line]:
    """Its lines, and then those of the functions within it."""
    lines: dict[int, Line] = defaultdict(Line)
    inner = []
    previous = None
    for op in dis.get_instructions(code):
        number = (op.positions and op.positions.lineno) or 0
        line = lines[number]
        line.number = number
        if "LOAD_" in op.opname or op.opname.startswith("IMPORT_"):
            line.loads.update(_names(code, op))
        if "STORE_" in op.opname:
            line.stores.update(_names(code, op))
        if op.opname == "RETURN_VALUE" and previous != ("LOAD_CONST", None):
            line.stores.add(code.co_name)
        previous = (op.opname, op.argval)
        line.decides |= op.opname.startswith(_DECISIONS) or op.argrepr == "[]"
        if isinstance(op.argval, CodeType):
            inner += lines_of(op.argval)
        elif op.opcode in dis.hasconst or op.opname == "LOAD_SMALL_INT":
            line.constants += op.argval if isinstance(op.argval, tuple | frozenset) else [op.argval]
    return [*lines.values(), *inner]


@cache
def names_read(code: CodeType) -> set[str]:
    return {name for line in lines_of(code) for name in line.loads if ":" not in name}


@cache
def uses_itself(code: CodeType) -> bool:
    """Whether a function names itself other than to call itself, as in `move.calls += 1`."""
    loads = (op for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    return any(op.argval == code.co_qualname and "NULL" not in op.argrepr for op in loads)


def decisions_on(names: Iterable[str], codes: list[CodeType]) -> list[Line]:
    """The lines that decide on one of `names`, or on anything that was worked out from one."""
    parameters: dict[str, set[str]] = defaultdict(set)
    for code in codes:
        own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        parameters[code.co_name] |= {
            name if name in code.co_cellvars else f"{code.co_name}:{name}"
            for name in own
            if name != "self"
        }
    lines = [line for code in codes for line in lines_of(code)]
    derived, count = set(names), -1
    while len(derived) > count:
        count = len(derived)
        for line in lines:
            if line.loads & derived:
                derived.update(line.stores, *(parameters.get(name, ()) for name in line.loads))
    return [line for line in lines if line.decides and line.loads & derived]
