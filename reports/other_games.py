"""The league's fastest learners on seven games: how many games until each plays optimally."""

from itertools import pairwise, product

import numpy as np
from matplotlib.figure import Figure
from study import Study, games, games_needed, main, table

from tttlab.game.naming import as_game
from tttlab.game.tables import Floats, tables_of
from tttlab.reporting import style
from tttlab.reporting.labels import short_number
from tttlab.reporting.statistics import median

NAMES = ("tictactoe", "misere", "connect_three", "three_by_four", "nim", "hex", "dots_and_boxes")
LEARNERS = ("proof_numbers", "negamax", "td", "qlearn")  # in the league's order
SYMMETRIES = {"true": "With symmetry", "false": "Without symmetry"}

Needed = dict[tuple[str, str, str], Floats]  # by game, learner and symmetry


def draw(needed: Needed) -> Figure:
    figure, panels = style.panels(2, 1, (10, 7), sharey=True)
    for axes, (symmetry, title) in zip(panels, SYMMETRIES.items(), strict=True):
        for n, (learner, colour) in enumerate(zip(LEARNERS, style.COLOURS, strict=False)):
            seeds = [needed[name, learner, symmetry] for name in NAMES]
            places = np.arange(len(NAMES)) + 0.14 * (n - 1.5)
            axes.plot(places, list(map(median, seeds)), "o", color=colour, label=learner)
            axes.plot(places, np.array(seeds), "_", color=colour, alpha=0.4)
        axes.set_xticks(range(len(NAMES)), NAMES)
        axes.set(title=title, yscale="log", ylim=(8, 100_000), ylabel="games until optimal")
        axes.yaxis.set_major_formatter(short_number)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def results(needed: Needed, symmetry: str) -> str:
    rows = [
        [f"`{learner}`", *(games(needed[name, learner, symmetry]) for name in NAMES)]
        for learner in LEARNERS
    ]
    return table([SYMMETRIES[symmetry], *(f"`{name}`" for name in NAMES)], rows)


def lessons(needed: Needed, name: str) -> list[str]:
    medians = {key[1:]: median(seeds) for key, seeds in needed.items() if key[0] == name}
    swaps = [
        f"`{later}` before `{earlier}` {title.lower()}"
        for symmetry, title in SYMMETRIES.items()
        for earlier, later in pairwise(LEARNERS)
        if medians[later, symmetry] < medians[earlier, symmetry]
    ]
    pairs = [(medians[learner, "true"], medians[learner, "false"]) for learner in LEARNERS]
    gains = [without / with_it for with_it, without in pairs if np.isfinite(with_it + without)]
    saving = f"{min(gains):.1f} to {max(gains):.1f}" if gains else "–"
    positions = f"{tables_of(as_game(name)).forfeit:,}"
    return [f"`{name}`", positions, f"no: {'; '.join(swaps)}" if swaps else "yes", saving]


def write(study: Study) -> None:
    needed = {
        (name, learner, symmetry): games_needed(
            study.pick(game=name, agent=learner, agent__symmetry=symmetry)
        )
        for name, learner, symmetry in product(NAMES, LEARNERS, SYMMETRIES)
    }
    study.publish(
        "Do the league's lessons hold on other games?",
        """On tic-tac-toe, [the league](league.md) put its fastest learners in the order
        `proof_numbers`, `negamax`, `td`, `qlearn`, and symmetry saved each most of its games. Here
        they play themselves on six more [games](../docs/games.md), with the league's
        settings.""",
        draw(needed),
        """Dots are medians, and dashes are single seeds. A seed counts from the checkpoint after
        which it stays optimal to the end of its run, and one that never does is not drawn.""",
        table(
            ["Game", "Positions", "The order holds, ties allowed", "Symmetry divides the games by"],
            [lessons(needed, name) for name in NAMES],
        ),
        """The next tables give the median, the range of the seeds, and how many end optimal; a dash
        means that half do not.""",
        *(results(needed, symmetry) for symmetry in SYMMETRIES),
        """Only `tictactoe` and `misere` are drawn. In the others one seat wins by
        force. An optimal policy there needs only that win, and may play the other seat anyhow,
        so a larger game can take fewer games. Gravity, `hex` and `nim` leave a position two
        symmetries, a rectangle has four and a square eight. Checkpoints lie up to 1.5 times apart,
        which bounds how finely learners can be told apart. No setting was tuned for the other
        games, where `td` and `qlearn` may do better with others.""",
    )


if __name__ == "__main__":
    main(__file__, write)
