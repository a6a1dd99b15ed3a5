"""What the study scripts share: reading a study's runs, and writing its figure and page."""

import argparse
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tttlab.errors import InputError, LabError
from tttlab.files import written
from tttlab.game.naming import as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats
from tttlab.reporting import style
from tttlab.reporting.groups import Group, collect
from tttlab.reporting.statistics import first_episode, interval_of_mean, middle_range
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store

COURSE = """The course is "Q-Learning for Tic-Tac-Toe", a student project that fixes the rewards,
the methods of a player and the loop that plays a game."""
POST = """The score learner comes from a blog post, "Tic-tac-toe AI Part 4: Learning by Doing"
(Coding Hell, 2012). It adds a game's result to every position that it made, and plays the top
score."""


class Study:
    def __init__(self, name: str, uri: str | None, folder: Path) -> None:
        self.name, self._folder = name, folder
        self.store = open_store(resolve_address(uri), writing=False)
        self.groups = collect(self.store, name).groups

    def pick(self, **wanted: object) -> Group:
        """The group with these settings (write __ for a dot). Of several, the largest."""
        game = as_game(wanted.pop("game", TICTACTOE))
        settings = {key.replace("__", "."): str(value) for key, value in wanted.items()}
        groups = [group for group in self.groups if group.game.key == game.key]
        found = [group for group in groups if settings.items() <= group.settings.items()]
        if not found:
            raise InputError(f"No run has {settings}. Run tttlab with experiment={self.name}")
        return max(found, key=lambda group: len(group.seeds) * int(group.episodes[-1]))

    def picture(self, figure: Figure, description: str, suffix: str = "") -> str:
        """Save a figure, and return the line that shows it."""
        name = f"figures/{self.name}{suffix}.png"
        with written(self._folder / name) as draft:
            figure.savefig(draft, dpi=120)
        return f"![{description}]({name})"

    def publish(self, title: str, question: str, figure: Figure, *answer: str) -> None:
        blocks = [
            f"# {title}",
            question,
            f"```sh\npython run.py experiment={self.name}\n"
            f"python run.py reports/{self.name}.py  # rewrites this page and its figure\n```",
            self.picture(figure, title),
            *answer,
        ]
        page = self._folder / f"{self.name}.md"
        with written(page) as draft:
            draft.write_text("\n\n".join(map(_filled, blocks)) + "\n", encoding="utf-8")
        print(f"Wrote {page}")


def _filled(block: str) -> str:
    if re.match(r"[|!#]|```", block):
        return block
    return textwrap.fill(
        " ".join(block.split()), 100, break_long_words=False, break_on_hyphens=False
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def with_interval(values: Floats) -> str:
    """A mean over seeds in percent, and its 95% interval."""
    interval = interval_of_mean(values)
    edges = "" if interval is None else f" ({100 * interval[0]:.1f}–{100 * interval[1]:.1f})"
    return f"{100 * values.mean():.1f}{edges}"


def at(group: Group, metric: str, episode: int) -> Floats:
    """Each seed's value at the checkpoint nearest to `episode`."""
    return group.curves[metric][:, np.abs(group.episodes - episode).argmin()]


def games_needed(group: Group) -> Floats:
    """For each seed, the checkpoint from which on it is optimal at every one."""
    optimal = group.curves["exact/optimal"] == 1
    return first_episode(group.episodes, np.minimum.accumulate(optimal[:, ::-1], 1)[:, ::-1])


def games(episodes: Floats) -> str:
    """The median over all seeds, the range of the middle 95%, and how many got there at all."""
    low, median, high = np.quantile(episodes, [0.025, 0.5, 0.975], method="inverted_cdf")
    count = f"{np.isfinite(episodes).sum()} of {len(episodes)}"
    if not np.isfinite(median):
        return f"– ({count})"
    return f"{median:,.0f} ({low:,.0f}–{f'{high:,.0f}' if np.isfinite(high) else 'never'}; {count})"


def draw_seeds(
    axes: Axes, group: Group, metric: str, colour: str, label: str | None = None
) -> None:
    values = group.curves[metric]
    style.draw_curve(axes, group.episodes, values.mean(axis=0), middle_range(values), colour, label)


def band_note(group: Group) -> str:
    return (
        f"Lines are means of {len(group.seeds):,} seeds; bands hold the middle 95% of single runs."
    )


def main(
    script: str, write: Callable[[Study], None], arguments: Sequence[str] | None = None
) -> None:
    parser = argparse.ArgumentParser(description="Draw a study's figure and page from the store.")
    parser.add_argument("--uri", help="the store (default: MLFLOW_TRACKING_URI, else mlflow.db)")
    parser.add_argument("--out", type=Path, default=Path(script).parent, metavar="DIR")
    options = parser.parse_args(arguments)
    try:
        with style.styled():
            write(Study(Path(script).stem, options.uri, options.out))
    except LabError as error:
        sys.exit(f"Error: {error}")
