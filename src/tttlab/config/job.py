"""One configuration to run: typed, checked and frozen. Nothing after this reads a raw config."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tttlab.config.games import GameSpec
from tttlab.config.players import SELF, PlayerSpec, is_users
from tttlab.formats import format_of, game_params
from tttlab.game.tables import Game
from tttlab.loop.code_files import code_digest, digest, learning_code_digest
from tttlab.recording.records import flattened, rival_tags
from tttlab.tracking.address import Address
from tttlab.tracking.identity import SEES, canonical, later_settings
from tttlab.tracking.run import CODE_TAG, FINGERPRINT_TAG, SOURCE_TAG
from tttlab.training.plan import Plan
from tttlab.training.rivals import NOBODY, Against
from tttlab.training.training import metrics_of

# The learning code of releases. A seed gives the same numbers in each, so their runs count as done.
_RELEASED_CODE = ("97de3e22daa92db2c250", "cb6ab2597ede649c3975")


@dataclass(frozen=True)
class Job:
    game_spec: GameSpec
    agent: PlayerSpec
    opponent: PlayerSpec | None  # None for opponent=self
    plan: Plan
    address: Address
    experiment: str
    retry_seconds: float
    resume: bool
    objective: str
    timeout: float
    name: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)
    against: Mapping[str, str] = field(default_factory=dict)  # TARGETs by name
    stored_rivals: Path | None = None  # the copies of their files that came with a config.yaml
    rivals: Against = NOBODY  # those, once they are loaded
    rival_files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def metrics(self) -> tuple[str, ...]:
        return metrics_of(self.agent, self.opponent, self.rivals)

    @property
    def game(self) -> Game:
        return self.plan.game

    @property
    def players(self) -> list[PlayerSpec]:
        return [each for each in (self.agent, self.opponent) if each]

    @property
    def runs_users_code(self) -> bool:
        return any(is_users(each.section) for each in self.players)

    @property
    def config(self) -> dict[str, Any]:
        """What a run stores of it. That leaves out the address, which may hold a password."""
        plan = asdict(self.plan) | {"game": self.game_spec.section}
        if format_of(self.game) == 1:
            del plan["game"]
        return {
            "agent": self.agent.section,
            "opponent": self.opponent.section if self.opponent else {"_target_": SELF},
            **plan,
            **({"against": dict(self.against)} if self.against else {}),
            "resume": self.resume,
            "tracking": {"experiment": self.experiment, "retry_seconds": self.retry_seconds},
        }

    @property
    def shown_config(self) -> dict[str, Any]:
        """With the keys that are no settings."""
        config, own = self.config, {"run_name": self.name or None, "tags": dict(self.tags)}
        config["game"] = self.game_spec.section
        config["tracking"] |= own
        return config | {
            "objective": self.objective,
            "timeout": self.timeout,
            "against": dict(self.against),
        }

    @property
    def params(self) -> dict[str, str]:
        opponent = self.opponent.name if self.opponent else SELF
        names = {"agent": self.agent.name, "opponent": opponent}
        names |= {SEES[each.side]: each.sees for each in self.players if each.sees}
        return flattened(self.config) | names | game_params(self.game)

    def _identity(self, code: str) -> dict[str, str]:
        tags = {CODE_TAG: code} | rival_tags(self.rivals)
        for player in filter(lambda each: each.files, self.players):
            tags[SOURCE_TAG.format(side=player.side)] = code_digest(player.files.values())
        content = json.dumps(deciding(self.params) | tags, sort_keys=True).encode()
        return tags | {FINGERPRINT_TAG: digest([content])}

    @property
    def identity(self) -> dict[str, str]:
        """Digests of its code, and the fingerprint of all that decides its result."""
        return self._identity(learning_code_digest())

    @property
    def fingerprint(self) -> str:
        return self.identity[FINGERPRINT_TAG]

    @property
    def fingerprints(self) -> list[str]:
        """Its own, and then those that it had in earlier releases."""
        earlier = [self._identity(code)[FINGERPRINT_TAG] for code in _RELEASED_CODE]
        return [self.fingerprint, *earlier]


def deciding(params: Mapping[str, str]) -> dict[str, str]:
    """The params of a job or a run that decide its result."""
    aside, unchanged = ("tracking", "resume"), later_settings(params).items()
    kept = {k: canonical(v) for k, v in params.items() if k.partition(".")[0] not in aside}
    return dict(item for item in kept.items() if item not in unchanged)
