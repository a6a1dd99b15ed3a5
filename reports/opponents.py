"""Learning from experts, from self-play, from past selves and from a pool, by two measures."""

from matplotlib.figure import Figure
from study import Study, main, table

from tttlab.reporting import style
from tttlab.reporting.groups import Group
from tttlab.reporting.labels import short_number
from tttlab.reporting.statistics import interval_of_mean

MEASURES = {"exact/return": "M_rand: against random", "vs/minimax/return": "M_opt: against minimax"}
NOISES = ("0", "0.2", "0.5", "1")
CROWDS = {"self": "itself", "past": "its past selves", "pool": "a pool of random and minimax"}
NETWORK = "minimax, noise 0.5 (dqn)"
PUBLISHED = {"minimax, noise 0.5": 0.914, "itself": 0.904, NETWORK: 0.954}


def draw(groups: dict[str, Group]) -> Figure:
    figure, panels = style.panels(1, 2, (11, 4.2))
    for axes, (metric, title) in zip(panels, MEASURES.items(), strict=True):
        for (label, group), colour in zip(groups.items(), style.COLOURS, strict=False):
            axes.plot(group.episodes, group.curves[metric].mean(axis=0), color=colour, label=label)
        axes.set(title=title, xlabel="training games", xlim=(0, None))
        axes.xaxis.set_major_formatter(short_number)
    panels[0].set_ylabel("wins minus losses, mean of both seats")
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, title="It learns against", loc="outside right center")
    return figure


def final(group: Group, metric: str) -> str:
    values = group.curves[metric][:, -1]
    interval = interval_of_mean(values, (-1, 1))
    edges = "" if interval is None else f" ({interval[0]:z.3f} to {interval[1]:z.3f})"
    return f"{values.mean():z.3f}{edges}"


def write(study: Study) -> None:
    groups = {f"minimax, noise {n}": study.pick(agent="qlearn", opponent__noise=n) for n in NOISES}
    groups |= {label: study.pick(agent="qlearn", opponent=name) for name, label in CROWDS.items()}
    tables = list(groups)
    groups[NETWORK] = study.pick(agent="dqn")
    best = [max(tables, key=lambda n: groups[n].curves[each][:, -1].mean()) for each in MEASURES]
    rows = [
        [label, *(final(group, metric) for metric in MEASURES), PUBLISHED.get(label, "")]
        for label, group in groups.items()
    ]
    study.publish(
        "Whom is it best to learn from?",
        """A project of EPFL's course CS-456 plots two measures over training: wins minus losses
        against random, M_rand, and against the optimal player, M_opt. Here both are exact, for a
        Q-learner with seven kinds of opponent and for one network.
        `tttlab report --experiment opponents --metric vs/minimax/return` ranks the same runs.""",
        draw(groups),
        f"""Lines are means of {len(groups["itself"].seeds)} seeds, and of
        {len(groups[NETWORK].seeds)} for the network. Of the tables, the one that learns against
        {best[0]} ends highest on M_rand, and the one against {best[1]} on M_opt.""",
        table(["Opponent", "M_rand (95% interval)", "M_opt", "Published M_rand"], rows),
        """The published values are from the report of Goumaz and Gürtler, and the set-ups differ.
        Theirs are their best values, from sampled games, and ours are exact final means. `minimax`
        with noise stands in for the course's expert, which follows rules and is another player.
        The learners' settings are in [the config](../experiments/opponents.yaml), and were not
        taken from their report. Both networks have two hidden layers. A past self plays without
        exploring, so it shows the learner fewer positions than self-play does.""",
    )


if __name__ == "__main__":
    main(__file__, write)
