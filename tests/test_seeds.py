"""A seed gives the same numbers in every release. These are from the first, commit ae296f4.

Never mend a failure here by changing a number: users get unsaved agents back by their seeds.
"""

import pytest

import tttlab

GAMES = 5000
SYMMETRIC, PLAIN = {"epsilon": 0.2, "symmetry": True}, {"symmetry": False}
TEXTBOOK = {"alpha": 0.1, "gamma": 0.9, "ties": "lowest"}
MASKED = {"alpha": 0.1, "mask_illegal": True}

# An agent, its settings and its opponent; then for seeds 0 to 2, the games that it won in training
# and its policy's exact wins in the second seat.
PINNED = [
    ("random", {}, "random", [2170, 2133, 2193], [0.2880952, 0.2880952, 0.2880952]),
    ("minimax", {}, "random", [4336, 4330, 4371], [0.7774838, 0.7774838, 0.7774838]),
    ("score", {}, "random", [3820, 3830, 3768], [0.6730159, 0.7037037, 0.6751323]),
    ("score", SYMMETRIC, "random", [3766, 3911, 3825], [0.7820106, 0.8338624, 0.7925926]),
    ("qlearn", {}, "random", [1312, 1367, 1304], [0.3591232, 0.4601665, 0.4117507]),
    ("qlearn", SYMMETRIC, "random", [2321, 2438, 2660], [0.7287316, 0.7458512, 0.8754436]),
    ("sarsa", {}, "random", [1069, 928, 922], [0.2828080, 0.2398001, 0.2397324]),
    ("sarsa", SYMMETRIC, "random", [1955, 1895, 1952], [0.5555487, 0.5777785, 0.4340012]),
    ("expected_sarsa", {}, "random", [1188, 1055, 1089], [0.2684292, 0.2440175, 0.2936821]),
    ("expected_sarsa", SYMMETRIC, "random", [2328, 2437, 2316], [0.8010506, 0.7864953, 0.8031847]),
    ("double_q", {}, "random", [701, 776, 983], [0.0998589, 0.1533332, 0.1867731]),
    ("double_q", SYMMETRIC, "random", [2163, 2003, 2259], [0.7692332, 0.7338492, 0.8104631]),
    ("td", {}, "random", [3150, 3257, 3243], [0.7795341, 0.7986332, 0.8007937]),
    ("td", SYMMETRIC, "random", [4051, 3983, 4052], [0.8751323, 0.9291005, 0.9206349]),
    ("menace", {}, "random", [3522, 3281, 3596], [0.6676083, 0.6549408, 0.7248887]),
    ("menace", PLAIN, "random", [2652, 2750, 2843], [0.4834970, 0.4913222, 0.4966261]),
    ("negamax", {}, "random", [4267, 4276, 4273], [0.7774838, 0.7774838, 0.7774838]),
    ("negamax", PLAIN, "random", [3509, 3479, 3514], [0.7774838, 0.7765359, 0.7812904]),
    ("qlearn", TEXTBOOK, "random", [1295, 1337, 1272], [0.4169312, 0.4455026, 0.4645503]),
    ("qlearn", MASKED, "self", [1656, 1576, 1573], [0.6830570, 0.7268790, 0.6979093]),
    ("double_q", {}, "self", [344, 322, 336], [0.1547015, 0.1658002, 0.1159309]),
    ("negamax", {}, "self", [121, 133, 123], [0.7774838, 0.7774838, 0.7774838]),
    ("score", {}, "minimax", [0, 0, 0], [0.6550265, 0.6507937, 0.6666667]),
    # Newer than the first release.
    ("proof_numbers", {}, "random", [4333, 4535, 4274], [0.7957672, 0.8550265, 0.7547325]),
    ("proof_numbers", PLAIN, "random", [4127, 4050, 4086], [0.8155203, 0.7654321, 0.8042328]),
    ("dqn", {"hidden": 128}, "self", [1990, 2113, 2170], [0.8211640, 0.8984127, 0.8708995]),
    ("alphazero", {}, "self", [1659, 1711, 1653], [0.8910053, 0.8910053, 0.9037037]),
]


def numbers(agent, settings, opponent):
    curves = tttlab.train(
        getattr(tttlab, agent)(**settings),
        "self" if opponent == "self" else getattr(tttlab, opponent)(),
        episodes=GAMES,
        window=GAMES,
        checkpoints=1,
        seeds=3,
    )
    last = curves[curves["episode"] == GAMES]
    return [round(rate * GAMES) for rate in last["win_rate"]], last["exact/second/win"].tolist()


def case(row):
    """Each further pair of agents takes seconds to compile."""
    agent, settings, opponent, *_ = row
    marks = [] if opponent == "random" else [pytest.mark.slow]
    return pytest.param(*row, marks=marks, id="-".join([agent, *settings, opponent]))


@pytest.mark.parametrize(("agent", "settings", "opponent", "won", "exact"), [*map(case, PINNED)])
def test_a_seed_keeps_its_numbers(agent, settings, opponent, won, exact):
    assert numbers(agent, settings, opponent) == (won, pytest.approx(exact, abs=1e-7))


# A game, an agent and its settings; then the same two lists, against random.
ON_OTHER_GAMES = [
    ("misere", "negamax", {}, [3883, 3888, 3869], [0.9986479, 0.9986479, 0.9986479]),
    (
        "connect_three",
        "qlearn",
        {"symmetry": True},
        [3337, 3334, 3307],
        [0.8598796, 0.8465056, 0.8515842],
    ),
    ("three_by_four", "qlearn", {}, [987, 795, 920], [0.0781883, 0.0947287, 0.0727674]),
    ("three_by_four", "proof_numbers", {}, [4202, 4154, 4181], [0.8387416, 0.8389101, 0.848859]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("game", "agent", "settings", "won", "exact"), ON_OTHER_GAMES)
def test_a_seed_keeps_its_numbers_on_other_games(game, agent, settings, won, exact):
    player = getattr(tttlab, agent)(game=game, **settings)
    last = tttlab.train(player, episodes=GAMES, window=GAMES, checkpoints=[], seeds=3)
    assert [round(rate * GAMES) for rate in last["win_rate"]] == won
    assert last["exact/second/win"].tolist() == pytest.approx(exact, abs=1e-7)
