"""Measure tttlab, and its peers on the same work. The peers need: pip install ".[peers]" """

import argparse
import os
import platform

import commands
import core
import envs
import networks
import release

PARTS = {
    part.__name__: part
    for part in (
        core.scaling,  # it forks, so it goes before JAX starts its threads
        core.peers,
        core.games,
        core.building,
        core.opponents,
        core.python_class,
        networks.dqn_jax,
        networks.ppo_jax,
        networks.alphazero_mctx,
        networks.dqn_sb3,
        networks.mcts,
        envs.single,
        envs.vector,
        commands.each,
        commands.waits,
        commands.large,
        commands.memory,
        commands.sweep,
        commands.processes,
        commands.report,
        release.default,
        release.job,
        release.table,
        release.loop,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(
        platform.system(),
        platform.machine(),
        os.cpu_count(),
        "cores, Python",
        platform.python_version(),
    )
    for name in filter(chosen.__contains__, PARTS):
        try:
            PARTS[name]()
        except ModuleNotFoundError as error:
            parser.exit(
                2, f'{error}. Install the peers with: pip install ".[peers]" stable-baselines3\n'
            )


if __name__ == "__main__":
    main()
