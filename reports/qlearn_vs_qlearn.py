"""Two Q-learners against each other: both sides' results, and who ends unbeatable."""

from matplotlib.figure import Figure
from study import COURSE, Study, main, table

from tttlab.game.tables import OUTCOMES, SEATS
from tttlab.reporting import style
from tttlab.reporting.groups import Group
from tttlab.reporting.statistics import interval_of_mean

VARIANTS = {
    "Textbook, learning the rules": {"agent__epsilon": 0.1, "agent__mask_illegal": "false"},
    "Textbook, given the rules": {"agent__epsilon": 0.1, "agent__mask_illegal": "true"},
    "Curious, given the rules": {"agent__epsilon": 0.5, "agent__mask_illegal": "true"},
}
SIDES = {"exact": "agent", "opponent_exact": "opponent"}
HEADINGS = ("Agent wins", "Draws", "Opponent wins", "Agent invalid", "Opponent invalid")
LINES = (style.COLOURS[4], style.COLOURS[6], style.COLOURS[2])  # none of the outcomes' colours


def draw(groups: dict[str, Group]) -> Figure:
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False).flat
    panels, below = top.subplots(1, len(groups), sharey=True), bottom.subplots()
    colours = [style.OUTCOME_COLOURS[outcome] for outcome in OUTCOMES]
    for axes, colour, (name, group) in zip(panels, LINES, groups.items(), strict=True):
        shares = [group.curves[f"{outcome}_rate"].mean(axis=0) for outcome in OUTCOMES]
        axes.stackplot(group.episodes, shares, colors=colours, labels=HEADINGS)
        style.episode_axis(axes)
        axes.set(title=name, xlim=(min(1000, group.episodes[-1] / 10), group.episodes[-1]))
        values = group.curves["exact/exploitability"]
        band = interval_of_mean(values)
        style.draw_curve(below, group.episodes, values.mean(axis=0), band, colour, name)
    style.share_axis(panels[0], "the last 1,000 training games")
    panels[0].set_ylim(0, 1)
    top.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    style.episode_axis(below, log=False)
    below.set(ylabel="exploitability", title="What its best opponent gains")
    below.legend(loc="center right")
    figure.supxlabel(f"Means of {len(group.seeds)} seeds. Bands: their 95% intervals.", fontsize=9)
    return figure


def write(study: Study) -> None:
    groups = {name: study.pick(**settings) for name, settings in VARIANTS.items()}
    training, final = [], []
    for name, group in groups.items():
        training.append([name, *(f"{group.final(f'{each}_rate').mean():.1%}" for each in OUTCOMES)])
        for prefix, side in SIDES.items():
            unbeatable = group.final(f"{prefix}/unbeatable")
            wins = (f"{group.final(f'{prefix}/{seat}/win').mean():.1%}" for seat in SEATS)
            final.append([name, side, *wins, f"{unbeatable.sum():.0f} of {len(unbeatable)}"])
    study.publish(
        "Two Q-learners against each other",
        f"""{COURSE} It ends with two learners that train against each other. How do their games
        end, and do they become unbeatable? Both get the course's rewards. *Textbook* is alpha 0.1,
        gamma 0.9 and epsilon 0.1. *Curious* is alpha=visits, gamma 1 and epsilon 0.5.
        Exploitability is the wins minus losses of the best reply to a policy.""",
        draw(groups),
        f"The last 1,000 of {group.episodes[-1]:,} training games, with seats alternating:",
        table(["Settings", *HEADINGS], training),
        "Each side's exact wins against random, and the seeds in which nothing can beat it:",
        table(["Settings", "Side", "First seat", "Second seat", "Unbeatable"], final),
        """Many draws in training prove little: two learners that explore little settle on a few
        lines and know nothing of the rest. The curious pair draws least in training and ends
        strongest, because each keeps leading the other into new positions.""",
    )


if __name__ == "__main__":
    main(__file__, write)
