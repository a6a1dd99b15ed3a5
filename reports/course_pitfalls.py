"""What each of three ways to update costs a class written for the course's protocol."""

from study import COURSE, Study, main, table, with_interval

from tttlab.game.tables import SEATS
from tttlab.reporting import style
from tttlab.reporting.statistics import interval_of_mean

UPDATES = {
    "At once, inside `reward`": ("AtOnce", "false"),
    "At its own next turn": ("NextTurn", "false"),
    "At its own next turn, and told of a loss (−2)": ("NextTurn", "true"),
}


def write(study: Study) -> None:
    figure, panels = style.panels(1, 2, (10, 4), sharey=True)
    rows = []
    for colour, (name, (player, told)) in zip(style.COLOURS, UPDATES.items(), strict=False):
        group = study.pick(
            agent__source=f"tttlab.course_examples:{player}", agent__tell_result=told
        )
        results = []
        for axes, seat in zip(panels, SEATS, strict=True):
            losses = group.curves[f"exact/{seat}/loss"] + group.curves[f"exact/{seat}/invalid"]
            style.draw_curve(
                axes,
                group.episodes,
                losses.mean(axis=0),
                interval_of_mean(losses),
                colour,
                name.replace("`", ""),
            )
            results += [
                with_interval(group.final(f"exact/{seat}/win")),
                with_interval(losses[:, -1]),
            ]
            style.episode_axis(axes)
            axes.set_title(f"{seat.capitalize()} seat")
        rows.append([name, *results])
    style.share_axis(panels[0], "exact losses and invalid moves against random", whole=False)
    panels[0].legend()
    figure.supxlabel(f"Bands: 95% interval of the mean over {len(group.seeds)} seeds.", fontsize=9)
    study.publish(
        "Why a course agent will not learn",
        f"""{COURSE} That loop rewards only the player who has just moved. What does that cost,
        and what does it cost to update at that moment? The classes are in
        [course_examples.py](../src/tttlab/course_examples.py).""",
        figure,
        f"""Exact results against random after {group.episodes[-1]:,} games, in percent, with 95%
        intervals of the mean over {len(group.seeds)} seeds.
        An invalid move counts as a loss here.""",
        table(["Update", "First: wins", "First: losses", "Second: wins", "Second: losses"], rows),
        """Inside `reward`, the board is the opponent's to move on. The learner has no values for
        such boards, so no result flows back to earlier moves. Waiting for its own next turn mends
        that, but a lost game gives it no next turn, so a losing move is never marked down. The
        first seat's win rate hides much of this; the second seat's losses show it.""",
        """In tttlab, `agent.tell_result=true` delivers the result. In a loop of your own, call the
        other player's `reward` too when a game ends.""",
    )


if __name__ == "__main__":
    main(__file__, write)
