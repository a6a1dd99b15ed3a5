"""Q-learning self-play on pgx: batches of games in one compiled JAX loop, with averaged updates."""

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from timing import medians

POWERS = 3 ** jnp.arange(9)
EPISODES = 2**20


def trainer(batch, rounds, alpha, epsilon):
    """A compiled function of a table and a key that plays `batch * rounds` episodes."""
    env = pgx.make("tic_tac_toe")
    step, games = jax.vmap(env.step), jnp.arange(batch)

    def play_batch(q, key):
        def turn(state, key):
            planes = state.observation.reshape(batch, 9, 2).astype(jnp.int32)
            board = (planes[..., 0] + 2 * planes[..., 1]) @ POWERS
            values = jnp.where(state.legal_action_mask, q[board], -jnp.inf)
            best = values.max(axis=1)
            coin, draw = jax.random.uniform(key, (2, batch))
            choices = jnp.where(
                (coin < epsilon)[:, None], state.legal_action_mask, values == best[:, None]
            )
            counts = choices.cumsum(axis=1)
            move = (counts > (draw * counts[:, -1])[:, None]).argmax(axis=1)
            after = step(state, move)
            reward = after.rewards[games, state.current_player]
            return after, (board, move, best, reward, ~state.terminated)

        start = jax.vmap(env.init)(jnp.broadcast_to(key, (batch, *key.shape)))
        _, (board, move, best, reward, live) = jax.lax.scan(turn, start, jax.random.split(key, 9))

        def later(values, turns):
            return jnp.pad(values[turns:], ((0, turns), (0, 0)))

        target = reward - later(reward, 1) + later(jnp.where(live, best, 0), 2)
        error = jnp.where(live, target - q[board, move], 0)
        total = jnp.zeros_like(q).at[board, move].add(error)
        count = jnp.zeros_like(q).at[board, move].add(live)
        return q + alpha * total / jnp.maximum(count, 1), None

    return jax.jit(lambda q, key: jax.lax.scan(play_batch, q, jax.random.split(key, rounds))[0])


def at_best_batch(alpha, epsilon):
    """The quickest of five batch sizes, and a function that trains EPISODES with it."""

    def work(batch, episodes):
        train = trainer(batch, episodes // batch, alpha, epsilon)
        key = jax.random.key(0, impl="unsafe_rbg")  # JAX's fastest generator here
        return lambda: np.asarray(train(new_table(), key))

    trial = medians({n: work(n, 2**17) for n in (256, 1024, 4096, 16384, 65536)}, rounds=3)
    batch = min(trial, key=trial.get)
    return batch, work(batch, EPISODES)


def new_table():
    return jnp.zeros((3**9, 9))


def values_of(q, board):
    own = "XO"[board.count(".") % 2 == 0]
    return q[
        sum((0 if mark == "." else 1 if mark == own else 2) * 3**n for n, mark in enumerate(board))
    ]
