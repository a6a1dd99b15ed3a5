"""The files that a script needs beside it."""

import re
from contextlib import suppress
from pathlib import Path

from tttlab.bots.scripts import script
from tttlab.usercode.loading import imported_beside

_MAX_MEGABYTES = 200


def with_companions(path: Path) -> list[Path]:
    """The file, and those beside it that it names, or that they do."""
    found, room = [path], _MAX_MEGABYTES * 10**6
    beside = sorted(path.parent.iterdir())
    for file in found:
        if file.suffix.lower() not in script.SUFFIXES:
            continue
        text = script.source_of(file)
        imported = []
        with suppress(SyntaxError, ValueError):  # running it will say so
            imported = imported_beside(text, path.parent)
        # A name may be put together, as in "bot%s.dat" or mark + "_table.pkl".
        starts = tuple(re.findall(r"""["'](?:\./)?([^"'\n{%/]{3,})""", text))
        ends = tuple(re.findall(r"""["'}]([_-][^"'\n{}]{2,})["']""", text))
        for each in beside:
            is_named = each.name.startswith(starts) or each.name.endswith(ends)
            if each in imported or (each.suffix != ".py" and is_named):
                for inner in sorted(each.rglob("*")) if each.is_dir() else [each]:
                    is_new = inner.is_file() and inner not in found and inner.suffix != ".pyc"
                    if is_new and inner.stat().st_size < room:
                        room -= inner.stat().st_size
                        found.append(inner)
    return found
