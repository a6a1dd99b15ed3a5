"""What alpha, gamma, epsilon and the loss reward do to a Q-learner."""

import numpy as np
from matplotlib.axes import Axes
from study import Study, main, table, with_interval

from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats
from tttlab.reporting import style
from tttlab.reporting.groups import Group
from tttlab.reporting.labels import ceiling_note
from tttlab.reporting.statistics import compare, interval_of_mean

ALPHAS, EPSILONS = (0.01, 0.03, 0.1, 0.3, 1), (0.01, 0.1, 0.3, 1)
GAMMAS, LOSS_REWARDS = (0, 0.5, 0.9, 0.99, 1), (0, -1, -2, -5, -20)


def wins(group: Group) -> Floats:
    return group.final("exact/second/win")


def draw(
    axes: Axes,
    ticks: tuple[float, ...],
    values: list[Floats],
    colour: str,
    label: str | None = None,
) -> None:
    by_seed = np.stack(values, axis=1)
    style.draw_curve(
        axes, range(len(ticks)), by_seed.mean(axis=0), interval_of_mean(by_seed), colour, label
    )
    axes.set_xticks(range(len(ticks)), [f"{tick:g}" for tick in ticks])
    style.share_axis(axes, "exact wins, second seat", whole=False)


def write(study: Study) -> None:
    def constant(alpha: float, epsilon: float, gamma: float = 1) -> Group:
        return study.pick(agent__alpha=alpha, agent__epsilon=epsilon, agent__gamma=gamma)

    grid = {(alpha, epsilon): constant(alpha, epsilon) for alpha in ALPHAS for epsilon in EPSILONS}
    discounts = {gamma: constant(0.1, 0.3, gamma) for gamma in GAMMAS}
    punished = {
        loss: study.pick(agent__alpha="visits", rewards__loss=loss) for loss in LOSS_REWARDS
    }

    figure, (by_alpha, by_gamma, by_loss, losing) = style.panels(2, 2, (10, 6.4))
    for colour, epsilon in zip(style.COLOURS, EPSILONS, strict=False):
        draw(
            by_alpha,
            ALPHAS,
            [wins(grid[alpha, epsilon]) for alpha in ALPHAS],
            colour,
            f"epsilon {epsilon:g}",
        )
    by_alpha.set(xlabel="alpha", title="Step size and exploration (gamma 1)")
    by_alpha.legend(ncols=2)
    draw(by_gamma, GAMMAS, [wins(group) for group in discounts.values()], style.COLOURS[2])
    by_gamma.set(xlabel="gamma", title="Discount (alpha 0.1, epsilon 0.3)")
    draw(by_loss, LOSS_REWARDS, [wins(group) for group in punished.values()], style.COLOURS[0])
    style.draw_ceilings(by_loss, TICTACTOE, 1)
    by_loss.set(xlabel="reward for a loss", title="Punishing a loss costs wins …")
    by_loss.legend(loc="lower left", bbox_to_anchor=(0, 0.08))
    draw(
        losing,
        LOSS_REWARDS,
        [group.final("exact/second/loss") for group in punished.values()],
        style.COLOURS[1],
    )
    losing.set(
        xlabel="reward for a loss",
        ylabel="exact losses, second seat",
        title="… and ends the losses",
    )
    is_lower = compare([wins(group) for group in grid.values()]).is_lower
    leaders = [pair for pair, row in zip(grid, is_lower, strict=True) if not row.any()]
    named = ", ".join(f"({alpha:g}, {epsilon:g})" for alpha, epsilon in leaders)
    some = grid[leaders[0]]
    seeds = len(some.seeds)
    figure.supxlabel(f"Bands: 95% interval of the mean over {seeds} seeds.", fontsize=9)

    study.publish(
        "Alpha, gamma, epsilon and the loss reward",
        """Which settings matter to a Q-learner that is given the rules and plays random? All
        figures are exact results in the second seat, which is the harder one, in percent, with 95%
        intervals of the mean.""",
        figure,
        f"Wins after {some.episodes[-1]:,} games:",
        table(
            ["Alpha", *(f"Epsilon {each:g}" for each in EPSILONS)],
            [
                [f"{alpha:g}", *(with_interval(wins(grid[alpha, each])) for each in EPSILONS)]
                for alpha in ALPHAS
            ],
        ),
        f"""The seeds cannot tell which of these pairs of alpha and epsilon is best: {named}.
        Each of the others is worse than some pair, at a 5% risk for the whole table.
        With a small alpha, more exploration is better: Q-learning learns the greedy policy whatever
        it plays. With alpha 1, a value is just the opponent's latest reply.""",
        table(
            ["Gamma", *(f"{each:g}" for each in GAMMAS)],
            [["Wins", *(with_interval(wins(each)) for each in discounts.values())]],
        ),
        f"""With gamma 0 it sees only the game's last step. The loss reward, with the default
        schedules and {punished[0].episodes[-1]:,} games:""",
        table(
            ["Loss reward", "Wins", "Losses", "Unbeatable seeds"],
            [
                [
                    loss,
                    with_interval(wins(group)),
                    with_interval(group.final("exact/second/loss")),
                    f"{group.final('exact/unbeatable').sum():.0f} of {seeds}",
                ]
                for loss, group in punished.items()
            ],
        ),
        f"{ceiling_note(TICTACTOE)} The loss reward decides on which side of that line it ends.",
    )


if __name__ == "__main__":
    main(__file__, write)
