"""How many games each learner needs, and how the trained agents do against each other."""

import numpy as np
from study import Study, first_episode, games, main, table

from tttlab import minimax
from tttlab.exact.ceilings import ceilings
from tttlab.exact.outcomes import meet, new_reach
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import SEATS
from tttlab.game.tables import Floats, Policy
from tttlab.loop.compiler import compiled
from tttlab.reporting import style
from tttlab.reporting.groups import Group

LEARNERS = ("negamax", "td", "expected_sarsa", "sarsa", "qlearn", "double_q", "score", "menace")
OPPONENTS = {"self": "against itself", "random": "against random"}


def games_needed(group: Group) -> dict[str, Floats]:
    near = [
        group.curves[f"exact/{name}/win"] - group.curves[f"exact/{name}/loss"]
        >= ceilings(seat).wins_minus_losses - 0.01
        for seat, name in enumerate(SEATS)
    ]
    return {
        "Unbeatable": first_episode(group, group.curves["exact/unbeatable"] == 1),
        "Within one point": first_episode(group, near[0] & near[1]),
    }


def duel(firsts: list[Policy], seconds: list[Policy]) -> str:
    """The first player's wins and losses, over every pair of the policies."""
    reach, result, total = new_reach(), np.empty(3), np.zeros(3)
    fast_meet = compiled(meet, firsts[0], seconds[0], 0, reach, result)
    for first in firsts:
        for second in seconds:
            fast_meet(first, second, 0, reach, result)
            total += result / (len(firsts) * len(seconds))
    return " / ".join("0" if not share else f"{100 * share:.1f}" for share in total[::2])


def write(study: Study) -> None:
    groups = {
        (name, other): study.pick(agent=name, opponent=other)
        for name in LEARNERS
        for other in OPPONENTS
    }
    needed = {key: games_needed(group) for key, group in groups.items()}
    goals = [(goal, other) for goal in ("Unbeatable", "Within one point") for other in OPPONENTS]

    figure, panels = style.panels(2, 2, (10, 6.6), sharey=True, sharex=True)
    for axes, (goal, other) in zip(panels, goals, strict=True):
        for n, name in enumerate(LEARNERS):
            episodes = groups[name, other].episodes
            done = (needed[name, other][goal][:, None] <= episodes).mean(axis=0)
            colour, dashes = (*style.COLOURS, style.GREY)[n], ("-", "--")[n % 2]
            axes.step(episodes, done, where="post", color=colour, ls=dashes, label=name)
        style.episode_axis(axes)
        style.share_axis(axes, f"share of {len(groups[name, other].seeds)} seeds")
        axes.set_title(f"{goal}, trained {OPPONENTS[other]}")
        axes.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)

    trained = {
        name: [agent.policy for agent in study.agents(groups[name, "self"])] for name in LEARNERS
    }
    kept = len(trained["qlearn"])
    trained |= {"minimax": [minimax().chances.copy()], "random": [RANDOM_POLICY.copy()]}
    study.publish(
        "A league of the classic learners",
        f"""How many games does each learner need to become unbeatable, and to come within one point
        of the best wins minus losses against random in both seats
        ({ceilings(0).wins_minus_losses:.1%} and {ceilings(1).wins_minus_losses:.1%})? All are given
        the rules. Those with an epsilon keep it at 0.3, and those with an alpha use visits. Only
        negamax and menace use symmetry, as their methods do.""",
        figure,
        f"""Games until the first checkpoint at which the goal holds: the median, the middle 95% of
        seeds, and how many got there within {groups["qlearn", "self"].episodes[-1]:,} games
        (negamax: {groups["negamax", "self"].episodes[-1]:,}). A dash means that half did not. A
        learner can reach a goal and lose it again.""",
        table(
            ["Learner", *(f"{goal}, {OPPONENTS[other]}" for goal, other in goals)],
            [
                [name, *(games(needed[name, other][goal]) for goal, other in goals)]
                for name in LEARNERS
            ],
        ),
        """The two goals differ. Negamax proves which moves are safe and cares for nothing else, so
        it sets no traps for a careless opponent. Learners that play random learn to take risks that
        pay against it, so most never become unbeatable.""",
        f"""The agents that trained against themselves, each against each: the exact wins / losses
        in percent of the row, which moves first, over all pairs of each learner's {kept} lowest
        seeds. The rest are draws. 0 means never, and 0.0 less than 0.05.""",
        table(
            ["", *trained],
            [
                [name, *(duel(row, column) for column in trained.values())]
                for name, row in trained.items()
            ],
        ),
    )


if __name__ == "__main__":
    main(__file__, write)
