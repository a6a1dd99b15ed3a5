"""All that `check` says about a target, and its form in JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tttlab.exact.ceilings import Ceilings
from tttlab.exact.faults import Finding
from tttlab.game.tables import SEATS, Game
from tttlab.players.target import Proofs, Reading

Chances = dict[str, float]
"""Of each outcome, by its name."""


@dataclass(frozen=True)
class ShownMistake:
    position: int
    move: int
    kind: str
    chance: float  # that a game against random contains it
    cost: float
    right_moves: list[int]
    values: list[float | None] | None  # the agent's own, for each move
    policy: list[float]


@dataclass(frozen=True)
class SeatGrade:
    against_random: Chances
    against_minimax: Chances
    against: Chances | None  # the --against player, if the two can meet
    proofs: Proofs
    value: int  # the seat's result under perfect play
    losing_turn: int | None  # the index of the mistake in the refutation
    ceilings: Ceilings
    reachable_positions: int
    unvisited_positions: int | None
    mistake_count: int
    mistakes: list[ShownMistake]  # the costliest


@dataclass(frozen=True)
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    verdict: str | None = None
    more_games_help: bool | None = None
    probe_failure: str | None = None


@dataclass(frozen=True)
class Standing:
    """A target's mean results in a tournament."""

    rank: int
    win: float
    draw: float
    loss: float


@dataclass(frozen=True)
class Diagnosis:
    target: str
    game: Game
    seats: tuple[SeatGrade | None, ...] = (None, None)  # None for a seat that is left out
    opponent: str | None = None
    reading: Reading | None = None
    notes: tuple[str, ...] = ()
    estimated: bool | None = None
    samples: int | None = None
    judgement: Judgement = field(default_factory=Judgement)
    standing: Standing | None = None
    error: str | None = None  # why it was not graded

    @property
    def graded(self) -> dict[str, SeatGrade]:
        """By the seat's name."""
        return {name: grade for name, grade in zip(SEATS, self.seats, strict=True) if grade}

    @property
    def exploitability(self) -> float | None:
        """The mean of both seats."""
        each = [grade.proofs.exploitability for grade in self.graded.values()]
        return sum(each) / len(each) if len(each) == len(SEATS) else None

    def as_json(self) -> dict[str, Any]:
        """docs/inspecting.md lists the keys."""
        findings = self.judgement.findings
        return {
            "target": self.target,
            "game": self.game.name,
            **{name: self._seat(self.graded.get(name)) for name in SEATS},
            **({"opponent": self.opponent} if self.opponent else {}),
            "estimated": self.estimated,
            "samples": self.samples,
            "exploitability": self.exploitability,
            "reading": self._reading(),
            **vars(self.judgement),
            "findings": [{"code": f.code, "evidence": f.evidence, "mend": f.fix} for f in findings],
            "standing": self.standing and asdict(self.standing),
            "error": self.error,
        }

    def _seat(self, grade: SeatGrade | None) -> dict[str, Any] | None:
        if grade is None:
            return None
        rest: dict[str, Any] = asdict(grade) | {"ceilings": grade.ceilings._asdict()}
        if not self.opponent:
            del rest["against"]
        found = {**rest.pop("against_random"), **rest.pop("proofs")._asdict(), **rest}
        for key in ("losing_line", "refutation"):
            found[key] = self.game.named(found[key])
        for mistake in found["mistakes"]:
            mistake["board"] = self.game.text(mistake.pop("position"))
            mistake["move"] = self.game.move_names[mistake["move"]]
            mistake["right_moves"] = self.game.named(mistake["right_moves"])
        return found

    def _reading(self) -> dict[str, Any] | None:
        if (reading := self.reading) is None:
            return None
        flags = ("board", "marks", "plays", "moves", "set")
        return {
            "call": reading.call,
            **{name: getattr(reading.convention, name, None) for name in flags},
            "seats": list(self.graded),
            "untrained": reading.untrained,
            "samples": self.samples,
            "notes": list(self.notes),
        }
