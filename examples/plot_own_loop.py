"""Draws own-loop.png from the runs of dict_qlearning.py and maskable_ppo.py."""

import matplotlib.pyplot as plt
from matplotlib.ticker import EngFormatter, PercentFormatter

import tttlab

NAMES = {"dict-q": "Tabular Q-learning", "ppo": "MaskablePPO"}

curves = tttlab.load_curves("own-loop")
figure, (wins, exploitability) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for axes, metric in ((wins, "exact/win"), (exploitability, "exact/exploitability")):
    for agent, name in NAMES.items():
        seeds = curves[curves["agent"] == agent].groupby("episode")[metric]
        mean = seeds.mean()
        axes.plot(mean, label=f"{name}, {seeds.size().max()} seeds")
        axes.fill_between(mean.index, seeds.min(), seeds.max(), alpha=0.2)
    axes.set(xlabel="training games", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)

ceiling = tttlab.evaluate("random")["ceiling"].mean()
wins.axhline(ceiling, color="black", linestyle="--", linewidth=1, label=f"ceiling, {ceiling:.2%}")
wins.set_title("Exact wins against random, mean of both seats")
wins.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
wins.legend(title="Means; bands span all seeds", loc="lower right")
exploitability.set(title="Exploitability", ylim=(0, 1.02))
figure.savefig("own-loop.png", dpi=110)
