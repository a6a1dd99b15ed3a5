import os
import re
import sys
from textwrap import indent
from types import FunctionType, ModuleType
from typing import NamedTuple

import numpy as np
import pytest
from support import AGENTS, finish

import tttlab
from tttlab.loop.compiler import compiled
from tttlab.loop.ingredients import Ingredients
from tttlab.training.checkpoints import play_segment

STUBBORN = """
from typing import NamedTuple

class Stubborn(NamedTuple):
    unused: float
    def act(self, position, clock, rng): return 0
    def learn(self, game, rng): pass
    def policy(self, out):
        for position in range(len(out)):
            for field in range(9):
                out[position, field] = field == {favourite}
"""
FAVOURITE = (
    "import tttlab, mine; print(tttlab.train_policy(mine.Stubborn(0.0), episodes=1)[0].argmax())"
)


@pytest.mark.slow
def test_the_disk_cache_is_used_follows_edits_and_survives_a_deleted_agent(tmp_path):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def python(code):
        return finish("-c", code, program=[sys.executable], cwd=tmp_path, env=environment).stdout

    def favourite(offset, constant):
        rule = STUBBORN.format(favourite=f"helper.favourite() + {offset}")
        (tmp_path / "mine.py").write_text(f"import helper\n{rule}")
        (tmp_path / "helper.py").write_text(f"FIELD = {constant}\ndef favourite(): return FIELD")
        return int(python(FAVOURITE))

    def cached():
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("*.nbc")}

    assert favourite(0, 1) == 1
    before = cached()
    assert favourite(0, 1) == 1
    assert cached() == before != {}
    assert favourite(2, 1) == 3
    assert favourite(2, 5) == 7
    (tmp_path / "mine.py").unlink()
    built_in = "import tttlab; print(len(tttlab.train(tttlab.random(), episodes=2)))"
    assert python(built_in) == "2\n"
    for file in cached():
        content = file.read_bytes()
        file.write_bytes(content[:2000] + bytes(4096) + content[6096:])
    damaged = cached()
    assert python(built_in) == "2\n"
    assert (repaired := cached()) != damaged
    assert python(built_in) == "2\n"
    assert cached() == repaired
    environment["NUMBA_CPU_NAME"] = "generic"  # another kind of processor gets files of its own
    assert python(built_in) == "2\n"
    assert repaired.items() < cached().items()


class Allocating(NamedTuple):
    size: int

    def act(self, position, clock, rng):
        return int(np.zeros(self.size).argmax())

    def learn(self, game, rng):
        pass

    def policy(self, out):
        pass


def test_a_rule_that_cannot_be_compiled_gets_a_short_message():
    with pytest.raises(tttlab.InputError, match="may not create arrays") as caught:
        tttlab.train(Allocating(9), episodes=1)
    assert len(str(caught.value).splitlines()) < 15


@pytest.mark.slow
def test_a_class_can_be_defined_again_as_in_a_notebook():
    for favourite in (2, 5):
        cell = {"__name__": "__main__"}
        exec(STUBBORN.format(favourite=favourite), cell)
        assert tttlab.train_policy(cell["Stubborn"](0.0), episodes=1)[0].argmax() == favourite


SCRIPT = f"""
import sys, threading, tttlab

for word in sys.argv[1:]:  # as a notebook's cell that is edited and run again
    FIELD = int(word)
    def favourite(): return FIELD
{indent(STUBBORN.format(favourite="favourite()"), "    ")}
    if FIELD == 8:
        Stubborn.lock = threading.Lock()  # which cannot be pickled
    print(tttlab.train_policy(Stubborn(0.0), episodes=1)[0].argmax())
"""


@pytest.mark.slow
def test_a_script_with_a_rule_of_its_own_runs_again_from_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def cached_after(*fields):
        done = finish("mine.py", *fields, program=[sys.executable], cwd=tmp_path, env=environment)
        assert done.stdout.split() == list(fields), done.stderr
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("*.nbc")}

    first, second = cached_after("2"), cached_after("2", "5")
    assert first.items() < second.items()
    assert cached_after("5", "2", "8") == second


PRELUDE = """
import enum, numpy as np
from collections import namedtuple
from typing import NamedTuple
"""
# Each way in which a number N can get into machine code: what holds it, and what reads it.
WAYS = {
    "global": ("K = N", "def read(): return K"),
    "closure": ("read = (lambda k: lambda: k)(N)", ""),
    "function in a closure": ("read = (lambda f: lambda: f())(lambda: N)", ""),
    "nested function": ("K = N", "def read():\n def inner(): return K\n return inner()"),
    "nested call": ("def f(): return N", "def read():\n def inner(): return f()\n return inner()"),
    "default": ("def f(k=N): return k", "def read(): return f()"),
    "long default": (
        "a = np.zeros(2000, int); a[999] = N\ndef f(a=a): return a[999]",
        "def read(): return f()",
    ),
    "array": ("a = globals().get('a', np.zeros(2, int)); a[1] = N", "def read(): return a[1]"),
    "module": ("m.K = N", "def read(): return m.K"),
    "module in a module": ("m.inner.K = N", "def read(): return m.inner.K"),
    "module handed on": ("m.K = N", "def f(x): return x.K\ndef read(): return f(m)"),
    "enum": ("class E(enum.Enum): A = N", "def read(): return E.A.value"),
    "constant's method": (
        "class P(NamedTuple):\n k: int\n def get(self): return N\np = P(0)",
        "def read(): return p.get()",
    ),
    "patched method": (
        "P = globals().get('P') or namedtuple('P', 'k')\nP.get = lambda self: N",
        "def read(): return P(0).get()",
    ),
    "jitted helper": ("f = njit(lambda: N)", "def read(): return f()"),
}


def new_notebook():
    from numba import njit

    cell = {"__name__": "__main__", "m": ModuleType("m"), "njit": lambda f: njit(f)}
    cell["m"].inner = ModuleType("inner")
    exec(PRELUDE, cell)
    return cell


def call_read():
    """Stands for the episode loop: a function in a file, which calls the user's."""
    return read()  # noqa: F821


def first_part(parts):
    return parts[0].get()


@pytest.mark.parametrize("way", WAYS)
def test_machine_code_follows_a_change_in_a_notebook(way):
    holder, reader = WAYS[way]
    cell = new_notebook()
    exec(reader, cell)
    for number in (1, 2, 1):
        exec(re.sub(r"\bN\b", str(number), holder), cell)
        namespace = {"__name__": __name__, "read": cell["read"]}
        assert compiled(FunctionType(call_read.__code__, namespace))() == number


def test_what_cannot_be_seen_into_stays_off_the_disk():
    for code in (
        "f = njit(lambda: 1)",
        "f = __import__('numba').cfunc('i8()')(lambda: 1)",
        "from numba.extending import overload\ndef f(): pass",
    ):
        exec(f"{code}\ndef read(): return f()", cell := new_notebook())
        assert Ingredients([cell["read"]]).opaque


def test_a_method_of_a_part_in_a_plain_tuple_counts():
    for number in (1, 2):
        exec(
            f"class P(NamedTuple):\n k: int\n def get(self): return {number}",
            cell := new_notebook(),
        )
        parts = (cell["P"](0),)
        assert compiled(first_part, parts)(parts) == number


@pytest.mark.parametrize("name", AGENTS)
def test_built_in_agents_can_be_cached(name):
    assert Ingredients([play_segment, getattr(tttlab, name)()]).opaque == []


@pytest.mark.slow
@pytest.mark.parametrize("way", ["closure", "nested function", "jitted helper"])
def test_machine_code_on_disk_follows_an_edited_file(tmp_path, way):
    (tmp_path / "caller.py").write_text("from rule import read\ndef call(): return read()")
    code = (
        "import caller; from tttlab.loop.compiler import compiled; print(compiled(caller.call)())"
    )
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    for number in "12":
        text = "\n".join(WAYS[way]).replace("njit", "__import__('numba').njit")
        (tmp_path / "rule.py").write_text(re.sub(r"\bN\b", number, text))
        done = finish("-c", code, program=[sys.executable], cwd=tmp_path, env=environment)
        assert done.stdout.strip() == number


@pytest.mark.slow
def test_a_method_of_one_class_does_not_hide_a_field_of_another(tmp_path):
    """In a new process, as it depends on what numba has compiled before."""
    (tmp_path / "both.py").write_text(
        "from typing import NamedTuple\n"
        "from tttlab.loop.compiler import compiled\n"
        "class Field(NamedTuple):\n best: int\n"
        "class Method(NamedTuple):\n part: Field\n def best(self): return self.part.best + 1\n"
        "def call(both): return both.best()\n"
        "print(compiled(call, both := Method(Field(1)))(both))"
    )
    assert finish("both.py", program=[sys.executable], cwd=tmp_path).stdout.strip() == "2"
