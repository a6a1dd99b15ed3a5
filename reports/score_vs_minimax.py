"""How long the score learner takes to hold minimax to draws, and what that is worth."""

import numpy as np
from study import POST, Study, games, main, table, with_interval

from tttlab.reporting import style
from tttlab.reporting.statistics import first_episode

SEATINGS = {"first": "always first", "second": "always second", "alternate": "alternating"}
STREAK = 1000
PUBLISHED_GAMES = 3000


def write(study: Study) -> None:
    figure, (axes,) = style.panels(1, 1, (7.5, 4))
    rows = []
    for colour, (seat, name) in zip(style.COLOURS, SEATINGS.items(), strict=False):
        group = study.pick(agent="score", seat=seat)
        streak = (group.curves["draw_rate"] == 1) & (group.episodes >= STREAK)
        needed = first_episode(group.episodes, streak)
        done = (needed[:, None] <= group.episodes).mean(axis=0)
        axes.step(group.episodes, done, where="post", color=colour, label=name)
        trained = ["first", "second"] if seat == "alternate" else [seat]
        losses = np.mean([group.final(f"exact/{each}/loss") for each in trained], axis=0)
        rows.append(
            [name, games(needed), f"{(losses == 0).sum()} of {len(losses)}", with_interval(losses)]
        )
    axes.axvline(PUBLISHED_GAMES, color="black", lw=0.8, ls="--", label="published: about 3,000")
    style.episode_axis(axes, log=False)
    style.share_axis(axes, f"share of {len(group.seeds):,} seeds")
    axes.set_title("Score learners that have ever drawn 1,000 games in a row against minimax")
    axes.legend(loc="lower right")

    perfect = {ties: study.pick(agent="minimax", agent__ties=ties) for ties in ("random", "lowest")}
    study.publish(
        "The score learner against minimax",
        f"""{POST} The post reports only draws against minimax after about 3,000 games,
        and that minimax wins about 80% against random. Do both hold, and does drawing against
        minimax make a player unbeatable?""",
        figure,
        f"""Games until the last 1,000 were all draws, to the nearest checkpoint (one every
        {group.episodes[-1] - group.episodes[-2]:,} games): the median, the middle 95% of seeds, and
        how many got there. The other columns are exact, after {group.episodes[-1]:,} games, in the
        seats that it trained in.""",
        table(["Seats", "Games", "Unbeatable", "Losses to random, % (95% interval)"], rows),
        """The published figure fits the second seat. Drawing against minimax is not being
        unbeatable: minimax never makes a bad move, so the learner never sees the positions that
        follow one, and a random player leads it there.""",
        "Minimax's exact win rate against random. The published 80% fits the second seat here too.",
        table(
            ["Minimax's ties", "First seat", "Second seat"],
            [
                [
                    ties,
                    *(f"{each.final(f'exact/{seat}/win')[0]:.2%}" for seat in ("first", "second")),
                ]
                for ties, each in perfect.items()
            ],
        ),
    )


if __name__ == "__main__":
    main(__file__, write)
