"""How many games each tuned learner needs, and how the trained agents do against each other."""

from collections import defaultdict

from league_search import GAMES, GRID, LEARNERS
from matplotlib.figure import Figure
from study import Study, games, games_needed, main, table, with_interval

from tttlab import minimax
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.game.rules import TICTACTOE
from tttlab.reporting import style
from tttlab.reporting.duels import LEGEND, duel_text, head_to_head, kept_policies
from tttlab.reporting.groups import Group

SYMMETRIES = {"true": "With symmetry", "false": "Without symmetry"}
TUNED = [key for key, values in GRID.items() if len(values) > 1]


def draw(groups: dict[tuple[str, str], Group]) -> Figure:
    figure, panels = style.panels(2, 1, (9, 6), sharex=True)
    alike = defaultdict(list)  # or one line would hide another
    for name in LEARNERS:
        curves = [groups[name, symmetry].curves["exact/win"].tobytes() for symmetry in SYMMETRIES]
        alike[tuple(curves)].append(name)
    for axes, (symmetry, title) in zip(panels, SYMMETRIES.items(), strict=True):
        for n, (names, colour) in enumerate(zip(alike.values(), style.COLOURS, strict=False)):
            group, label = groups[names[0], symmetry], ",\n".join(names)
            share = group.curves["exact/unbeatable"].mean(axis=0)
            axes.plot(group.episodes, share, color=colour, ls=("-", "--")[n % 2], label=label)
        style.episode_axis(axes)
        style.share_axis(axes, f"unbeatable now, of {len(group.seeds)} seeds")
        axes.set_title(title)
        axes.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def results(groups: dict[tuple[str, str], Group], symmetry: str) -> str:
    rows = []
    for name in LEARNERS:
        group = groups[name, symmetry]
        settings = [group.settings.get(f"agent.{key}", "") for key in TUNED]
        wins = with_interval(group.final("exact/win"))
        rows.append([f"`{name}`", games(games_needed(group)), wins, *settings])
    return table(["Learner", "Games until unbeatable", "Wins, %", *(f"`{k}`" for k in TUNED)], rows)


def write(study: Study) -> None:
    groups = {
        (name, symmetry): study.pick(agent=name, agent__symmetry=symmetry)
        for name in LEARNERS
        for symmetry in SYMMETRIES
    }
    played = {symmetry: groups["qlearn", symmetry].episodes[-1] for symmetry in SYMMETRIES}
    grid = "; ".join(f"`{key}` {', '.join(map(str, GRID[key]))}" for key in TUNED)
    trained = {name: kept_policies(study.store, groups[name, "true"]) for name in LEARNERS}
    kept = len(trained["qlearn"])
    trained |= {"minimax": [minimax().chances], "random": [RANDOM_POLICY]}
    wins = head_to_head(TICTACTOE, list(trained.values()))
    study.publish(
        "A league of the learners",
        """How many games against itself does each learner need until nothing can beat it? Each is
        given the legal moves, and is tuned on the same grid, once with and once without sharing
        what it learns between rotated and mirrored boards.""",
        draw(groups),
        f"""A seed counts from the checkpoint after which it stays unbeatable to the end of the run.
        The tables give the median, the middle 95% of seeds, and how many end unbeatable; a dash
        means that half do not. Wins are exact, against random at the end, as the mean of both seats
        with a 95% interval. With symmetry, a run has {played["true"]:,} games:""",
        results(groups, "true"),
        f"Without symmetry, a run has {played['false']:,} games:",
        results(groups, "false"),
        """The learners do not all start with the same knowledge. `proof_numbers`, `negamax`, `td`
        and `score` know which position a move makes, so moves that make the same one share what is
        learned. The first two also use the rule that one player's win is the other's loss. None is
        told what wins a game. `proof_numbers` stops exploring once it has proved itself safe, so it
        knows few of the ways to punish a careless opponent.""",
        """Where the tuning chose epsilon 0, the learner explores only because untried moves start
        with a high value. It then always makes a best move, so Sarsa and Expected Sarsa come to
        the same rule as Q-learning.""",
        "## The tuning",
        f"""[league_search.py](league_search.py) gives each learner every combination of those
        settings that it has: {grid}. It ranks them by the share of 40 checkpoints, spread evenly on
        a log scale up to {GAMES[True]:,} games ({GAMES[False]:,} without symmetry), at which they
        are unbeatable, and then by their final losses. Two seeds pick the best sixteen, and sixteen
        more pick the winner. The results above come from other seeds again. A winner with epsilon 0
        gets random ties there, or all its seeds would play the same games. A finer grid may do
        better for any learner, and a learner with fewer settings has fewer combinations.""",
        "## Each against each",
        f"""These results are over all pairs of each learner's {kept} lowest seeds with symmetry.
        {LEGEND}""",
        table(
            ["", *trained],
            [
                [name, *(duel_text(wins, row, column) for column in range(len(trained)))]
                for row, name in enumerate(trained)
            ],
        ),
    )


if __name__ == "__main__":
    main(__file__, write)
