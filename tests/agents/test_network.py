import math
from fractions import Fraction

import numpy as np
import pytest
from support import after, game_of

import tttlab
from tttlab.agents.interface import Clock, copied
from tttlab.game.rules import Rules
from tttlab.loop.compiler import compiled
from tttlab.toolkit import choose, new_features, new_network, softmax

GAME = Rules()


def drawn(outputs=9, hidden=70, **settings):
    network = new_network(outputs, hidden=hidden, **settings)
    network.draw_start(np.random.default_rng(0))
    network.bias.draw(1.0, np.random.default_rng(1))
    return network


def layers(network):
    return [network.first, *(network.middle or ()), network.second, network.bias]


def weights_of(network):
    return [layer.arrays_to_save()["now"].astype(float) for layer in layers(network)]


def outputs(weights, position):
    """The same network in plain float64, on the environment's observation."""
    *below, second, bias = weights
    units = GAME.observations[position]
    for layer in below:
        units = np.maximum(np.append(units, 1) @ layer, 0)
    return second @ units + bias[0]


def assert_is_gradient(network, loss):
    """Compare the gradient that a network holds with central differences of loss(weights)."""
    weights = weights_of(network)
    for held, layer in zip(layers(network), weights, strict=True):
        expected = np.zeros_like(layer)
        for index, weight in np.ndenumerate(layer.copy()):
            ends = []
            for layer[index] in (weight + 1e-6, weight - 1e-6):
                ends.append(loss(weights))
            layer[index], expected[index] = weight, (ends[0] - ends[1]) / 2e-6
        assert expected.any()
        assert held.gradient[:, : layer.shape[1]] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("game", [Rules(), Rules(2, 4, 3, gravity=True), Rules(32, 1, 3, True)])
def test_features_are_the_observation_and_a_one(game):
    features, present = new_features(game), np.zeros(2 * game.fields + 1, np.int64)
    for position in range(0, len(game.boards), 1 + len(game.boards) // 100):
        expected = np.append(game.observations[position], 1)
        assert [features.at(position, n) for n in range(features.size)] == expected.tolist()
        count = features.list_present(position, present)
        assert sorted(present[:count]) == np.flatnonzero(expected).tolist()


def test_outputs_are_those_of_the_plain_formula():
    network = drawn()
    for position in (0, after(4), after(4, 0, 8, 2)):
        expected = outputs(weights_of(network), position)
        move, value = network.best(position)
        assert [network.output(n) for n in range(9)] == pytest.approx(expected, abs=1e-6)
        assert move == np.where(GAME.masks[position], expected, -np.inf).argmax()
        assert value == network.output(move)


@pytest.mark.parametrize("hidden", [70, [9, 70, 5]])
def test_gradients_equal_finite_differences(hidden):
    network = drawn(hidden=hidden)
    samples = [(after(4), 2, 1.0), (after(4, 0, 8), 2, -1.0), (0, 7, 0.5)]
    for position, index, target in samples:
        network.forward(position)
        network.add_error(index, network.output(index) - target)
        network.backward()
    assert_is_gradient(
        network, lambda w: sum((outputs(w, p)[n] - target) ** 2 / 2 for p, n, target in samples)
    )


@pytest.mark.parametrize("name", ["dqn", "alphazero"])
def test_each_agent_descends_the_loss_of_its_paper(name, monkeypatch):
    agent = getattr(tttlab, name)(hidden=8, batch_size=2, **{"gamma": 0.5} if name == "dqn" else {})
    network, rng = agent[0], np.random.default_rng(0)
    network.draw_start(rng)
    start, slots = weights_of(network), iter([0, 2])
    monkeypatch.setattr(type(network), "step", lambda self, clock: None)
    monkeypatch.setattr(type(agent.replay), "random_slot", lambda self, rng: next(slots))
    last = after(0, 3, 1, 4)
    pi = {0: np.full(9, 1 / 9), last: np.array([0, 0, 0.75, 0, 0, 0.25, 0, 0, 0])}
    if name == "alphazero":
        agent.searched[[0, 4]] = pi[0], pi[last]
    agent.learn(game_of([0, 3, 1, 4, 2], 0)._replace(clock=Clock(0, 1)), rng)

    def dqn(weights):
        future = outputs(start, after(0, 3))[GAME.masks[after(0, 3)]].max()
        errors = [outputs(weights, 0)[0] - 0.5 * future, outputs(weights, last)[2] - 1]
        return np.mean(np.square(errors)) / 2

    def alphazero(weights):
        losses = []
        for position, shares in pi.items():
            out, legal = outputs(weights, position), GAME.masks[position]
            log_p = out[:9][legal] - np.log(np.exp(out[:9][legal]).sum())
            losses.append((1 - np.tanh(out[9])) ** 2 - shares[legal] @ log_p)
        return np.mean(losses)

    assert_is_gradient(network, dqn if name == "dqn" else alphazero)


def test_ppo_descends_its_clipped_loss():
    agent = tttlab.ppo(hidden=[8, 6], clip=0.2, entropy=0.3)
    agent.network.draw_start(np.random.default_rng(0))
    # The chances then make r about 1, 2 and 1/2, each with an advantage of either sign.
    samples = [(after(4), 2, p, 0.25, G) for p in (1 / 8, 1 / 16, 1 / 4) for G in (1, -1)]
    agent.samples[:6] = samples
    for n in range(6):
        agent.add_gradient(n, 1 / 6)

    def loss(weights):
        losses = []
        for position, move, p_then, v_then, G in samples:
            out, legal = outputs(weights, position), GAME.masks[position]
            p = np.exp(out[:9]) / np.exp(out[:9][legal]).sum()
            r, advantage = p[move] / p_then, G - v_then
            gain = min(r * advantage, np.clip(r, 0.8, 1.2) * advantage)
            losses.append(-gain + (out[9] - G) ** 2 / 2 + 0.3 * p[legal] @ np.log(p[legal]))
        return np.mean(losses)

    assert_is_gradient(agent.network, loss)
    assert agent.network.mean_loss() == pytest.approx(loss(weights_of(agent.network)), abs=1e-6)


def test_two_adam_steps_worked_by_hand():
    network = new_network(2, learning_rate=0.1)
    network.add_error(0, 2.0)
    network.step(Clock(0, 4))
    # m = 0.2 and v = 0.004. Without their bias they are 2 and 4, so the step is 0.1 * 2 / 2.
    assert network.bias.now[0, :2] == pytest.approx([-0.1, 0])
    network.add_error(0, -1.0)
    network.step(Clock(1, 4))
    # m = 0.18 - 0.1 and v = 0.003996 + 0.001, at three quarters of the rate.
    step = 0.075 * (0.08 / 0.19) / math.sqrt(0.004996 / 0.001999)
    assert network.bias.now[0, 0] == pytest.approx(-0.1 - step, rel=1e-5)
    assert not network.bias.gradient.any()


def fit(network, positions):
    for n in range(len(positions)):
        move, value = network.best(positions[n])
        network.add_error(move, value - 1.0)
        network.backward()
        network.step(Clock(n, len(positions)))


@pytest.mark.slow
@pytest.mark.parametrize("hidden", [70, [70, 9]])
def test_compiled_weights_have_the_same_bits_and_padding_stays_zero(hidden):
    plain = drawn(hidden=hidden, learning_rate=0.01)
    fast, positions = copied(plain), np.arange(0, len(GAME.boards), 20)
    fit(plain, positions)
    compiled(fit, fast, positions)(fast, positions)
    for layer, expected in zip(layers(fast), layers(plain), strict=True):
        assert layer.now.tobytes() == expected.now.tobytes()
        assert not layer.now[:, layer.columns :].any()


def test_softmax_spreads_over_the_set_alone_however_large_the_scores():
    scores = 1000 + np.log([1.0, 50.0, 3.0])
    softmax(scores, 0b101)
    assert scores == pytest.approx([0.25, 0, 0.75])


def test_choose_goes_by_the_weights():
    class Evenly:
        draws = (Fraction(2 * n + 1, 16) for n in range(8))

        def random(self):
            return next(self.draws)

    rng = Evenly()
    assert [choose(np.array([0, 1, 0, 3, 0.0]), rng) for _ in range(8)] == [1] * 2 + [3] * 6
