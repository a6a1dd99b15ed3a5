"""tttlab's networks in JAX on pgx: a whole run of self-play in one scan, many seeds under vmap."""

from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mctx
import optax
import pgx


def new_weights(key, env, hidden, outputs):
    sizes = [env.init(key).observation.size, *hidden, outputs]
    keys, scales = jax.random.split(key, len(sizes) - 1), [2**0.5] * len(hidden) + [0.1]
    return [
        (jax.random.normal(key, (below, above)) * scale / below**0.5, jnp.zeros(above))
        for key, scale, (below, above) in zip(keys, scales, pairwise(sizes), strict=True)
    ]


def forward(weights, inputs):
    units = inputs.astype(jnp.float32)
    for matrix, bias in weights[:-1]:
        units = jax.nn.relu(units @ matrix + bias)
    return units @ weights[-1][0] + weights[-1][1]


def masked(outputs, legal):
    return jnp.where(legal, outputs[..., : legal.shape[-1]], -1e9)


def descend(optimiser, loss, weights, moments, *arguments):
    steps, moments = optimiser.update(jax.grad(loss)(weights, *arguments), moments)
    return optax.apply_updates(weights, steps), moments


def dqn(env, episodes, *, hidden, learning_rate, batch_size, epsilon, replay_size, target_every):
    """A function from a seed's key to its trained weights."""
    optimiser = optax.adam(optax.linear_schedule(learning_rate, 0, 2 * episodes))
    longest = env.num_actions

    def play(weights, key):
        """A game's steps, each from a player's turn to its next, and which of them took place."""

        def turn(state, chances):
            inputs, legal = state.observation.ravel(), state.legal_action_mask
            anywhere = (legal.cumsum() > chances[1] * legal.sum()).argmax()
            greedy = masked(forward(weights, inputs), legal).argmax()
            move = jnp.where(chances[0] < epsilon, anywhere, greedy)
            after = env.step(state, move)
            reward = after.rewards[state.current_player]
            return after, (inputs, legal, move, reward, ~state.terminated)

        chances = jax.random.uniform(key, (longest, 2))
        _, (inputs, legal, move, reward, live) = jax.lax.scan(turn, env.init(key), chances)

        def later(array, turns):
            return jnp.concatenate([array[turns:], jnp.zeros_like(array[:turns])])

        following = later(inputs, 2), later(legal, 2), later(live, 2)
        return (inputs, move, reward - later(reward, 1), *following), live

    def loss(weights, target, batch):
        inputs, move, reward, following, legal, goes_on = batch
        future = jnp.where(goes_on, masked(forward(target, following), legal).max(axis=1), 0)
        q = forward(weights, inputs)[jnp.arange(batch_size), move]
        return jnp.mean((reward + future - q) ** 2) / 2

    def episode(carried, given):
        (weights, moments, target, replay, added), (number, key) = carried, given
        playing, sampling = jax.random.split(key)
        steps, live = play(weights, playing)
        slots = jnp.where(live, (added + jnp.arange(longest)) % replay_size, replay_size)
        replay = jax.tree.map(lambda old, new: old.at[slots].set(new, mode="drop"), replay, steps)
        added += live.sum()
        copies = number % target_every == 0
        target = jax.tree.map(lambda new, old: jnp.where(copies, new, old), weights, target)
        drawn = jax.random.uniform(sampling, (2, batch_size)) * jnp.minimum(added, replay_size)
        for seat in range(2):  # in self-play an agent learns from a game once for each seat
            batch = tuple(column[drawn[seat].astype(jnp.int32)] for column in replay)
            weights, moments = descend(optimiser, loss, weights, moments, target, batch)
        return (weights, moments, target, replay, added), None

    def train(key):
        weights = new_weights(key, env, hidden, env.num_actions)
        steps, _ = jax.eval_shape(play, weights, key)
        replay = tuple(jnp.zeros((replay_size, *each.shape[1:]), each.dtype) for each in steps)
        start = (weights, optimiser.init(weights), weights, replay, 0)
        given = (jnp.arange(episodes), jax.random.split(key, episodes))
        return jax.lax.scan(episode, start, given)[0][0]

    return train


def ppo(env, updates, *, hidden, learning_rate, batch_size, rollout, epochs, clip, entropy):
    """A function from a seed's key to its trained weights, and the games that they took."""
    games, batches = 64, epochs * rollout // batch_size  # so many are played side by side
    optimiser = optax.adam(optax.linear_schedule(learning_rate, 0, updates * batches))
    each = jnp.arange(games)

    def loss(weights, batch):
        inputs, legal, move, log_then, v_then, result = batch
        out = forward(weights, inputs)
        log_p = jax.nn.log_softmax(masked(out, legal))
        r, advantage = jnp.exp(log_p[jnp.arange(batch_size), move] - log_then), result - v_then
        gain = jnp.minimum(r * advantage, r.clip(1 - clip, 1 + clip) * advantage)
        spread = -(jnp.exp(log_p) * log_p).sum(axis=1)
        return jnp.mean(-gain + (out[:, -1] - result) ** 2 / 2 - entropy * spread)

    def update(carried, key):
        weights, moments, states = carried

        def turn(states, key):
            inputs, legal = states.observation.reshape(games, -1), states.legal_action_mask
            out = forward(weights, inputs)
            log_p = jax.nn.log_softmax(masked(out, legal))
            move = jax.random.categorical(key, log_p)
            after = jax.vmap(env.step)(states, move)
            end = after.rewards[each, states.current_player], after.terminated
            fresh = jax.vmap(lambda s: jax.lax.cond(s.terminated, lambda: env.init(key), lambda: s))
            return fresh(after), ((inputs, legal, move, log_p[each, move], out[:, -1]), end)

        def back(future, end):
            return (jnp.where(end[1], end[0], -future),) * 2

        playing, shuffling = jax.random.split(key)
        states, (steps, ends) = jax.lax.scan(
            turn, states, jax.random.split(playing, rollout // games)
        )
        last = forward(weights, states.observation.reshape(games, -1))[:, -1]
        results = jax.lax.scan(back, last, ends, reverse=True)[1]
        samples = [column.reshape(rollout, *column.shape[2:]) for column in (*steps, results)]
        orders = jax.vmap(lambda k: jax.random.permutation(k, rollout))(
            jax.random.split(shuffling, epochs)
        )

        def learn(learnt, rows):
            return descend(optimiser, loss, *learnt, [column[rows] for column in samples]), None

        learnt, _ = jax.lax.scan(learn, (weights, moments), orders.reshape(batches, batch_size))
        return (*learnt, states), ends[1].sum()

    def train(key):
        weights = new_weights(key, env, hidden, env.num_actions + 1)
        start = weights, optimiser.init(weights), jax.vmap(env.init)(jax.random.split(key, games))
        (weights, *_), ended = jax.lax.scan(update, start, jax.random.split(key, updates))
        return weights, ended.sum()

    return train


def search(env, games, *, hidden, simulations):
    """A function of a key that plays so many games at once with mctx, and learns nothing."""
    weights, each = (
        new_weights(jax.random.key(0), env, hidden, env.num_actions + 1),
        jnp.arange(games),
    )

    def predict(states):
        out = forward(weights, states.observation.reshape(games, -1))
        return masked(out, states.legal_action_mask), jnp.tanh(out[:, -1]) * ~states.terminated

    def expand(_weights, _key, move, states):
        after = jax.vmap(env.step)(states, move)
        reward, discount = after.rewards[each, states.current_player], after.terminated - 1.0
        logits, value = predict(after)
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits, value=value
        ), after

    def turn(states, key):
        logits, value = predict(states)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=states)
        found = mctx.muzero_policy(None, key, root, expand, simulations, ~states.legal_action_mask)
        return jax.vmap(env.step)(states, found.action), None

    def play(key):
        start = jax.vmap(env.init)(jax.random.split(key, games))
        return jax.lax.scan(turn, start, jax.random.split(key, env.num_actions))[0].rewards

    return play


class State(NamedTuple):
    observation: jax.Array
    legal_action_mask: jax.Array
    current_player: jax.Array
    rewards: jax.Array
    terminated: jax.Array


class Marks:
    """A board of any size, with pgx's interface. Its own larger games are too large to solve."""

    def __init__(self, rules):
        self.lines, self.num_actions = jnp.array(rules.lines), rules.fields

    def init(self, _key):
        board, free = jnp.zeros((self.num_actions, 2), bool), jnp.ones(self.num_actions, bool)
        return State(board, free, jnp.int32(0), jnp.zeros(2), jnp.bool_(False))

    def step(self, state, move):
        board, player = state.observation.at[move, 0].set(True), state.current_player
        won, free = board[self.lines, 0].all(axis=1).any() & ~state.terminated, ~board.any(axis=1)
        rewards = won * jnp.where(jnp.arange(2) == player, 1.0, -1.0)
        over = state.terminated | won | ~free.any()
        return State(board[:, ::-1], free | over, 1 - player, rewards, over)


def environment(game):
    return pgx.make("tic_tac_toe") if game.name == "tictactoe" else Marks(game)
