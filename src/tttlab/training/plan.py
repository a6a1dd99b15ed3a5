"""What a run is to do, apart from who plays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from tttlab import checks
from tttlab.errors import SettingError, naming_typos
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game
from tttlab.training.sizes import default_checkpoints

EPISODES = 3_000_000
MAX_WINDOW = 1_000_000
MAX_CHECKPOINTS = 2_000
MAX_SEEDS = 100_000
MAX_SEED = 2**32 - 1 - MAX_SEEDS
MAX_ROWS = 2_000_000


def default_episodes(*agents: object) -> int:
    """The length of run that suits the slowest of these agents."""
    return min([EPISODES, *(getattr(each, "default_episodes", EPISODES) for each in agents)])


@dataclass(frozen=True, kw_only=True)
class Rewards:
    """What a player gets. Both players get the same table."""

    win: float = 1.0
    draw: float = 0.0
    loss: float = -1.0
    step: float = 0.0
    invalid: float = -10.0
    opponent_invalid: float = 0.0

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            object.__setattr__(self, name, checks.reward(f"rewards.{name}", getattr(self, name)))


Rewards.__init__ = naming_typos(Rewards.__init__)  # type: ignore[method-assign]


@dataclass(kw_only=True)
class Plan:
    """docs/configuration.md explains these settings."""

    game: Game = TICTACTOE
    episodes: int = EPISODES
    window: int = 1_000
    checkpoints: int | Sequence[int] | None = None  # by default as many as suit the game
    seat: str = "alternate"
    swap_every: int = 1
    seed: int = 0
    seeds: int = 1
    rewards: Rewards = field(default_factory=Rewards)

    def __post_init__(self) -> None:
        self.episodes = checks.whole("episodes", self.episodes, 1, checks.MAX_EPISODES)
        self.window = checks.whole("window", self.window, 1, MAX_WINDOW)
        self.seat = checks.one_of("seat", self.seat, ("first", "second", "alternate"))
        self.swap_every = checks.whole("swap_every", self.swap_every, 1, checks.MAX_EPISODES)
        self.seed = checks.whole("seed", self.seed, 0, MAX_SEED)
        self.seeds = checks.whole("seeds", self.seeds, 1, MAX_SEEDS)
        self.checkpoints = self._checked_checkpoints()
        if not isinstance(self.rewards, Rewards):
            raise SettingError("rewards must be a tttlab.Rewards, such as Rewards(win=2).")
        if (rows := self.seeds * len(self.checkpoint_episodes())) > MAX_ROWS:
            raise SettingError(
                f"seeds times checkpoints must be at most {MAX_ROWS:,}, not {rows:,}. "
                "Lower one of them, or split the seeds over several runs."
            )

    def _checked_checkpoints(self) -> int | list[int]:
        if self.checkpoints is None:
            return default_checkpoints(self.game)
        if isinstance(self.checkpoints, str) or not isinstance(self.checkpoints, Sequence):
            return checks.whole("checkpoints", self.checkpoints, 1, MAX_CHECKPOINTS)
        if len(self.checkpoints) > MAX_CHECKPOINTS:
            raise SettingError(f"checkpoints may list at most {MAX_CHECKPOINTS:,} episode counts.")
        return sorted({checks.whole("checkpoints", n, 1, self.episodes) for n in self.checkpoints})

    def checkpoint_episodes(self) -> list[int]:
        if not isinstance(self.checkpoints, int):
            return sorted({*(self.checkpoints or ()), self.episodes})
        count = min(self.checkpoints, self.episodes)
        even = [self.episodes * n // count for n in range(1, count + 1)]
        early = [digit * 10**power for power in range(len(str(even[0]))) for digit in (1, 2, 5)]
        return [episode for episode in early if episode < even[0]] + even
