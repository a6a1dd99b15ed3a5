"""The course's main task: wins, draws and invalid moves per period, and the table's size."""

import numpy as np
from study import COURSE, Study, band_note, draw_seeds, main, table, with_interval

from tttlab.course.tictactoe import FIELDS, LEGAL, OPEN
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS
from tttlab.reporting import style
from tttlab.reporting.groups import Group
from tttlab.reporting.labels import OUTCOME_NAMES
from tttlab.reporting.statistics import middle_range
from tttlab.tracking.reading import load_agent

VARIANTS = {"false": "Learning the rules", "true": "Given the rules"}
OUTCOMES = ("win", "draw", "loss", "invalid")


def period_ends(group: Group, seat: int) -> list[int]:
    """The checkpoints that end a period played in `seat`."""
    periods, rest = np.divmod(group.episodes, int(group.settings["swap_every"]))
    return np.flatnonzero((rest == 0) & ((periods - 1) % 2 == seat)).tolist()


def write(study: Study) -> None:
    groups = {name: study.pick(agent__mask_illegal=mask) for mask, name in VARIANTS.items()}
    figure, panels = style.panels(2, 3, (11, 6.2), sharey=True)
    periods, finals = [], []
    for row, (name, group) in enumerate(groups.items()):
        period = int(group.settings["swap_every"])
        for seat, seat_name in enumerate(SEATS):
            axes, ends = panels[3 * row + seat], period_ends(group, seat)
            for outcome in OUTCOMES:
                values = group.curves[f"{outcome}_rate"][:, ends]
                label = OUTCOME_NAMES[outcome]
                style.draw_curve(
                    axes,
                    group.episodes[ends],
                    values.mean(axis=0),
                    middle_range(values),
                    style.OUTCOME_COLOURS[outcome],
                    label,
                )
            style.episode_axis(axes, log=False)
            axes.set_title(f"{name}: periods in the {seat_name} seat")
            for end in ends[:1] + ends[-1:]:
                counts = (
                    f"{period * group.curves[f'{each}_rate'][:, end].mean():,.0f}"
                    for each in OUTCOMES
                )
                periods.append([name, seat_name, group.episodes[end] // period, *counts])
            finals.append(
                [
                    name,
                    seat_name,
                    *(with_interval(group.final(f"exact/{seat_name}/{each}")) for each in OUTCOMES),
                ]
            )
        exact = panels[3 * row + 2]
        for colour, seat_name in zip(style.COLOURS[2::2], SEATS, strict=False):
            draw_seeds(exact, group, f"exact/{seat_name}/win", colour, f"{seat_name} seat")
        style.draw_ceilings(exact, TICTACTOE, 1)
        style.episode_axis(exact)
        exact.set_title(f"{name}: exact wins, no exploration")
        style.share_axis(panels[3 * row], "share of games")
    panels[3].legend(loc="center right")
    handles, labels = panels[5].get_legend_handles_labels()
    labels[2:] = [f"second seat's {label}" for label in labels[2:]]
    figure.legend(handles, labels, loc="outside upper right", ncols=4)
    figure.supxlabel(band_note(group), fontsize=9)

    run = groups[VARIANTS["false"]].runs[0]
    visits = load_agent(study.store, run, "agent", int(run.params["seed"])).visits
    assert visits is not None
    settings = group.settings
    study.publish(
        "A Q-learner against random",
        f"""{COURSE} It asks for the wins, draws and invalid
        moves in each period, with seats swapped between periods, and for the memory that the table
        needs. Here a period is {period:,} games, alpha is
        {settings["agent.alpha"]}, gamma {settings["agent.gamma"]} and epsilon
        {settings["agent.epsilon"]}.""",
        figure,
        f"The first and the last period in each seat, as means of {len(group.seeds)} seeds:",
        table(["Learner", "Seat", "Period", "Wins", "Draws", "Losses", "Invalid"], periods),
        f"""Invalid moves never vanish from training, because an exploring move may pick a taken
        field. The policy itself is judged without exploration. Exact results after
        {group.episodes[-1]:,} games, in percent, with 95% intervals of the mean:""",
        table(["Learner", "Seat", "Wins", "Draws", "Losses", "Invalid"], finals),
        f"""**Memory.** An array over all {3**FIELDS:,} ways to fill the board takes
        {3**FIELDS * FIELDS * 8 / 1000:,.0f} kB at eight bytes a value. Only {OPEN:,} of those are
        positions with a move to make: {LEGAL.size:,} values in {LEGAL.size * 8 / 1000:,.0f} kB, of
        which {LEGAL.sum():,} are legal moves. The lowest seed of the learner that had to learn the
        rules met {visits.any(axis=1).sum():,} positions and tried {np.count_nonzero(visits):,}
        moves, which is what a dict would hold.""",
    )


if __name__ == "__main__":
    main(__file__, write)
