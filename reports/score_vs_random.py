"""The published progression of the score learner, over the spread of many seeds."""

import numpy as np
from matplotlib.figure import Figure
from study import POST, Study, at, band_note, draw_seeds, main, table, with_interval

from tttlab import evaluate, minimax
from tttlab.game.tables import Floats
from tttlab.reporting import style
from tttlab.reporting.groups import Group

PUBLISHED = {1200: 0.762, 2100: 0.812, 8250: 0.835, 20_000: 0.845}
SEATINGS = {"alternate": "Alternating seats", "first": "Always first", "second": "Always second"}


def percentile(group: Group, episode: int) -> float:
    """The share of seeds below the published figure, with ties counted half."""
    rates = at(group, "win_rate", episode).round(6)
    return float(
        100 * ((rates < PUBLISHED[episode]).mean() + (rates == PUBLISHED[episode]).mean() / 2)
    )


def beside_published(group: Group) -> list[str]:
    means = {n: 100 * at(group, "win_rate", n).mean() for n in PUBLISHED}
    return [f"{mean:.1f} (percentile {percentile(group, n):.0f})" for n, mean in means.items()]


def both_seats(group: Group, outcome: str) -> Floats:
    return (group.curves[f"exact/first/{outcome}"] + group.curves[f"exact/second/{outcome}"]) / 2


def draw_published(group: Group) -> Figure:
    figure, (axes,) = style.panels(1, 1, (7.5, 4))
    seeds = f"{len(group.seeds):,} runs"
    draw_seeds(axes, group, "win_rate", style.COLOURS[0], f"mean of {seeds}, and their middle 95%")
    axes.plot(
        *zip(*PUBLISHED.items(), strict=True),
        "o",
        color=style.COLOURS[1],
        label="the published run",
    )
    for episode, rate in PUBLISHED.items():
        axes.annotate(
            f"{rate:.1%}",
            (episode, rate),
            (0, 9),
            textcoords="offset points",
            ha="center",
            color=style.COLOURS[1],
            fontweight="bold",
        )
    style.episode_axis(axes)
    style.share_axis(axes, "wins in the last 1,000 games", whole=False)
    axes.set(xticks=[300, 1000, 3000, 10_000, 20_000], yticks=[0.5, 0.6, 0.7, 0.8, 0.9])
    axes.set(xlim=(200, 28_000), ylim=(0.5, 0.92), title="The score learner against random")
    axes.legend(loc="lower right")
    return figure


def draw_details(exploring: dict[float, Group], perfect: float) -> Figure:
    figure, (early, late) = style.panels(1, 2, (10, 3.6))
    for outcome in ("win", "loss"):
        draw_seeds(early, exploring[0], f"{outcome}_rate", style.OUTCOME_COLOURS[outcome], outcome)
    style.episode_axis(early, log=False)
    style.share_axis(early, "share of all games so far")
    early.set(xlim=(1, 100), title="The first 100 games, alternating seats")
    early.legend()
    for colour, (epsilon, group) in zip(style.COLOURS[::2], exploring.items(), strict=False):
        label = f"epsilon {epsilon:g} ({len(group.seeds):,} seeds)"
        style.draw_curve(
            late, group.episodes, both_seats(group, "win").mean(axis=0), None, colour, label
        )
    late.axhline(perfect, color="black", lw=0.8, ls="--", label=f"minimax, {perfect:.1%}")
    style.episode_axis(late)
    style.share_axis(late, "exact wins, mean of both seats", whole=False)
    late.set(xlim=(100, None), ylim=(0.5, 1), title="More games, and a little exploration")
    late.legend(loc="lower right")
    figure.supxlabel(band_note(exploring[0]), fontsize=9)
    return figure


def write(study: Study) -> None:
    seated = {seat: study.pick(seat=seat, agent__epsilon=0) for seat in SEATINGS}
    exploring = {each: study.pick(seat="alternate", agent__epsilon=each) for each in (0, 0.01, 0.1)}
    perfect = float(evaluate(minimax().chances)["win"].mean())
    long = seated["alternate"]
    reaching = {
        seat: np.mean(at(group, "win_rate", 20_000) >= 0.845 - 1e-9)
        for seat, group in seated.items()
    }
    ahead = {n: np.mean(at(long, "win_rate", n) > at(long, "loss_rate", n)) for n in (10, 100)}
    study.publish(
        "The score learner against random",
        f"""{POST} The post gives four win rates from one run against a random player, which this
        page calls the published run. Is that run typical, and is the post's guess right that more
        games would match minimax?""",
        draw_published(long),
        """The post does not say who starts; in the figure, the seats alternate. The table gives the
        mean wins in the last 1,000 games, in percent, and the published run's percentile among the
        seeds.""",
        table(
            ["Games", *(f"{episode:,}" for episode in PUBLISHED)],
            [
                ["Published", *(f"{100 * rate:.1f}" for rate in PUBLISHED.values())],
                *([SEATINGS[seat], *beside_published(group)] for seat, group in seated.items()),
            ],
        ),
        f"""The published points fit a good run with alternating seats, not a typical one:
        {reaching["alternate"]:.1%} of {len(long.seeds):,} such seeds reach 84.5% at 20,000 games.
        Always second, {reaching["second"]:.1%} do, and always first, {reaching["first"]:.1%}. With
        alternating seats, the learner has more wins than losses in {ahead[10]:.0%} of the seeds
        after 10 games, and in {ahead[100]:.0%} after 100.""",
        study.picture(draw_details(exploring, perfect), "The first games and the last", "_details"),
        f"""More games do not close the gap. The mean goes from
        {at(long, "win_rate", 20_000).mean():.1%} at 20,000 games to
        {long.final("win_rate").mean():.1%} at {long.episodes[-1]:,}, where minimax wins
        {perfect:.1%} and never loses. A learner that never explores keeps any move that scores
        above zero. Exact results at the end, in percent, with 95% intervals of the mean:""",
        table(
            ["Epsilon", "Seeds", "Wins", "Losses"],
            [
                [
                    f"{epsilon:g}",
                    f"{len(group.seeds):,}",
                    *(with_interval(both_seats(group, each)[:, -1]) for each in ("win", "loss")),
                ]
                for epsilon, group in exploring.items()
            ],
        ),
    )


if __name__ == "__main__":
    main(__file__, write)
