"""Games between two random players, beside the exact chances."""

import numpy as np
from study import Study, main, table

from tttlab.reporting import style

RESULTS = {"win": "First player wins", "draw": "Draws", "loss": "Second player wins"}


def write(study: Study) -> None:
    group = study.pick(agent="random")
    played = min(int(group.episodes[-1]), int(group.settings["window"]))
    figure, panels = style.panels(1, 3, (10, 3.2), sharey=True)
    rows = []
    for axes, (outcome, name) in zip(panels, RESULTS.items(), strict=True):
        counts = (group.final(f"{outcome}_rate") * played).round()
        exact = group.final(f"exact/first/{outcome}")[0] * played
        bins = np.arange(counts.min() - 0.5, counts.max() + 4, 4).tolist()
        axes.hist(counts, bins, color=style.OUTCOME_COLOURS[outcome])
        axes.axvline(exact, color="black", lw=1, ls="--", label=f"exact: {exact:.1f}")
        axes.set(title=name, xlabel=f"of {played:,} games")
        axes.legend(loc="upper right")
        low, high = np.percentile(counts, [2.5, 97.5])
        rows.append(
            [
                name,
                f"{counts[0]:.0f}",
                f"{counts.mean():.1f}",
                f"{low:.0f}–{high:.0f}",
                f"{exact:.1f}",
            ]
        )
    panels[0].set_ylabel(f"seeds, of {len(group.seeds):,}")
    study.publish(
        "Two random players",
        f"How many of {played:,} games does each random player win, and how many are drawn?",
        figure,
        table(
            [
                "",
                f"Seed {group.seeds[0]}",
                f"Mean of {len(group.seeds):,} seeds",
                "Middle 95% of seeds",
                "Exact",
            ],
            rows,
        ),
        """Moving first is worth twice the wins. A count outside the middle range happens to one
        run in twenty; one far outside it points to a fault in the board or the player.""",
    )


if __name__ == "__main__":
    main(__file__, write)
