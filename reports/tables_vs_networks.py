"""Q-learning in a table and in a network, on three drawn games of growing size."""

from matplotlib.figure import Figure
from study import Study, at, band_note, draw_seeds, main, table, with_interval

from tttlab.game.rules import MARKS_GAMES, Rules
from tttlab.game.tables import tables_of
from tttlab.reporting import style
from tttlab.reporting.groups import Group

SIZES = (MARKS_GAMES["tictactoe"], Rules(4, 4, 4, gravity=True), MARKS_GAMES["connect_four"])
LEARNERS = {"qlearn": "table (qlearn)", "dqn": "network (dqn)"}

Groups = dict[tuple[Rules, str], Group]  # by game and learner


def draw(groups: Groups) -> Figure:
    figure, panels = style.panels(2, len(SIZES), (10, 5.6), sharex=True, sharey="row")
    for game, above, below in zip(SIZES, panels, panels[len(SIZES) :], strict=False):
        for (agent, label), colour in zip(LEARNERS.items(), style.COLOURS, strict=False):
            draw_seeds(above, groups[game, agent], "exact/win", colour, label)
            draw_seeds(below, groups[game, agent], "exact/mistakes", colour)
        above.set_title(f"{game.description}\n{tables_of(game).forfeit:,} positions")
        style.episode_axis(below)
    style.share_axis(panels[0], "wins against random, both seats", whole=False)
    panels[len(SIZES)].set(ylabel="mistakes in a game against random")
    panels[0].legend(loc="lower right")
    return figure


def results(groups: Groups, shared: int) -> str:
    rows = [
        [
            game.description,
            LEARNERS[agent],
            f"{games:,}",
            with_interval(at(group, "exact/win", games)),
            f"{at(group, 'exact/mistakes', games).mean():.3f}",
            f"{at(group, 'exact/exploitability', games).mean():.3f}",
            f"{at(group, 'exact/unbeatable', games).sum():.0f} of {len(group.seeds)}",
        ]
        for (game, agent), group in groups.items()
        for games in sorted({shared, group.episodes[-1]})
    ]
    headings = ["Game", "Learner", "Games", "Wins, % (95% interval)", "Mistakes"]
    return table([*headings, "Exploitability", "Unbeatable"], rows)


def write(study: Study) -> None:
    groups = {(g, agent): study.pick(game=g, agent=agent) for g in SIZES for agent in LEARNERS}
    largest = groups[SIZES[-1], "dqn"]
    shared = int(largest.episodes[-1])
    wins = {key: 100 * at(group, "exact/win", shared).mean() for key, group in groups.items()}
    leads = [f"{wins[game, 'dqn'] - wins[game, 'qlearn']:+.1f}" for game in SIZES]
    study.publish(
        "Tables against networks as the game grows",
        """A table learns only about the positions that it has met. A network carries what it
        learns over to others. What is that worth on a larger game, and does it make the agent
        safe? Both are Q-learners in self-play, each tuned on 3×3, with no use
        of symmetry. All three games are drawn with perfect play.""",
        draw(groups),
        f"""{band_note(largest)} After {shared:,} games the network's lead in wins against random is
        {leads[0]}, {leads[1]} and {leads[2]} points, from the smallest game to the largest. A
        mistake is a move that lowers the position's value. On the largest game the network then
        makes {at(largest, "exact/mistakes", shared).mean():.2f} of them in a game, and the table
        {at(groups[SIZES[-1], "qlearn"], "exact/mistakes", shared).mean():.2f}. Exploitability
        hardly tells them apart there: 1 means that the best opponent wins every game.""",
        results(groups, shared),
        """Wins against random do not measure safety: a policy with no mistakes may set no traps.
        The network has 128 hidden units, half its default, and was tuned on 3×3 with other
        seeds. Its learning rate falls to 0 at its last point, so the earlier ones are not what a
        shorter run would reach.
        The table has [the league](league.md)'s settings, and explores by its high first values. The
        axis counts games, and a game costs the network far more time than the table. A table that
        breaks ties at random can have an [exploitability](../docs/metrics.md) of 0 and still lose
        games.""",
    )


if __name__ == "__main__":
    main(__file__, write)
