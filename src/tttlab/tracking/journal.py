"""A tracked loop's points, written down at once, as the store gets them only every few seconds."""

import json
import re
from contextlib import suppress
from pathlib import Path

from tttlab.tracking.address import Address
from tttlab.tracking.run import Point
from tttlab.tracking.sqlite_file import artifact_folder

UNSENT = "unsent"


class Journal:
    """A line for each checkpoint of one attempt at a run. It is removed once the run is stored."""

    def __init__(self, address: Address, attempt: str) -> None:
        folder = artifact_folder(address.file) if address.file else Path(UNSENT).absolute()
        self._file = folder / f"{re.sub('[^0-9a-f]', '', attempt)}.journal"

    def add(self, points: list[Point]) -> None:
        with suppress(OSError):  # a full disk must not end the training
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("a", encoding="utf-8") as file:
                file.write(f"{json.dumps(points)}\n")

    def points(self) -> list[Point]:
        points: list[Point] = []
        with suppress(OSError, ValueError):  # a kill may have cut the last line short
            for line in self._file.read_text("utf-8").splitlines():
                points += (Point(*each) for each in json.loads(line))
        return points

    def remove(self) -> None:
        with suppress(OSError):
            self._file.unlink()
            if self._file.parent.name == UNSENT:
                self._file.parent.rmdir()
