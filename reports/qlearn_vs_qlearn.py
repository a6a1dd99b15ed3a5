"""Two Q-learners against each other: both sides' results, and who ends unbeatable."""

from study import Study, draw_spread, main, spread_note, table

from tttlab.game.tables import OUTCOMES
from tttlab.reporting import style

VARIANTS = {
    "Textbook, learning the rules": {"agent__epsilon": 0.1, "agent__mask_illegal": "false"},
    "Textbook, given the rules": {"agent__epsilon": 0.1, "agent__mask_illegal": "true"},
    "Curious, given the rules": {"agent__epsilon": 0.5, "agent__mask_illegal": "true"},
}
SIDES = {"exact": "agent", "opponent_exact": "opponent"}


def write(study: Study) -> None:
    figure, panels = style.panels(2, 3, (11, 6.2), sharey=True)
    training, final = [], []
    for column, (name, settings) in enumerate(VARIANTS.items()):
        group, upper, lower = study.pick(**settings), panels[column], panels[3 + column]
        for outcome, colour in style.OUTCOME_COLOURS.items():
            draw_spread(
                upper, group, f"{outcome}_rate", colour, style.OUTCOME_NAMES.get(outcome, outcome)
            )
        training.append([name, *(f"{group.final(f'{each}_rate').mean():.1%}" for each in OUTCOMES)])
        for colour, dashes, (prefix, side) in zip(
            style.COLOURS[2::2], ("-", "--"), SIDES.items(), strict=False
        ):
            unbeatable = group.curves[f"{prefix}/unbeatable"]
            lower.plot(group.episodes, unbeatable.mean(axis=0), dashes, color=colour, label=side)
            wins = (
                f"{group.final(f'{prefix}/{seat}/win').mean():.1%}" for seat in ("first", "second")
            )
            final.append([name, side, *wins, f"{unbeatable[:, -1].sum():.0f} of {len(unbeatable)}"])
        upper.set_title(name)
        style.episode_axis(upper)
        style.episode_axis(lower, log=False)
        upper.set_xlim(left=min(1000, group.episodes[-1] / 10))
    style.share_axis(panels[0], "the agent's last 1,000 training games")
    style.share_axis(panels[3], "seeds that are unbeatable")
    panels[2].legend(loc="upper right", ncols=2)
    panels[3].legend(loc="upper left")
    figure.supxlabel(spread_note(group), fontsize=9)
    study.publish(
        "Two Q-learners against each other",
        """How do the games of two learners end, and does training against each other make them
        unbeatable? Both get the course's rewards. *Textbook* is alpha 0.1, gamma 0.9 and epsilon
        0.1. *Curious* is alpha=visits, gamma 1 and epsilon 0.5.""",
        figure,
        f"The last 1,000 of {group.episodes[-1]:,} training games, with seats alternating:",
        table(
            [
                "Settings",
                "Agent wins",
                "Draws",
                "Opponent wins",
                "Agent invalid",
                "Opponent invalid",
            ],
            training,
        ),
        "Each side's exact wins against random, and the seeds in which nothing can beat it:",
        table(["Settings", "Side", "First seat", "Second seat", "Unbeatable"], final),
        """Many draws in training prove little: two learners that explore little settle on a few
        lines and know nothing of the rest. The curious pair draws least in training and ends
        strongest, because each keeps leading the other into new positions.""",
    )


if __name__ == "__main__":
    main(__file__, write)
