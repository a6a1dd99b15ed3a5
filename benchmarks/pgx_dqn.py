"""tttlab's DQN in JAX on pgx: a whole run of self-play in one scan, and many seeds under vmap."""

import jax
import jax.numpy as jnp
import pgx

FIELDS, INPUTS = 9, 18


def values(weights, inputs):
    first, first_bias, second, second_bias = weights
    return jax.nn.relu(inputs @ first + first_bias) @ second + second_bias


def legal_values(weights, inputs):
    """`inputs` are tttlab's observations, flattened."""
    taken = inputs[..., 0::2] + inputs[..., 1::2]
    return jnp.where(taken, -jnp.inf, values(weights, inputs.astype(jnp.float32)))


def trainer(episodes, *, hidden, learning_rate, batch_size, epsilon, replay_size, target_every):
    """A compiled function from an array of keys, one for each seed, to their trained weights."""
    env = pgx.make("tic_tac_toe")

    def play(weights, key):
        """A game's steps, each from a player's turn to its next, and which of them took place."""

        def turn(state, chances):
            inputs, legal = state.observation.ravel(), state.legal_action_mask
            anywhere = (legal.cumsum() > chances[1] * legal.sum()).argmax()
            greedy = legal_values(weights, inputs).argmax()
            move = jnp.where(chances[0] < epsilon, anywhere, greedy)
            after = env.step(state, move)
            return after, (inputs, move, after.rewards[state.current_player], ~state.terminated)

        chances = jax.random.uniform(key, (FIELDS, 2))
        _, (inputs, move, reward, live) = jax.lax.scan(turn, env.init(key), chances)

        def later(array, turns):
            return jnp.concatenate([array[turns:], jnp.zeros_like(array[:turns])])

        return (inputs, move, reward - later(reward, 1), later(inputs, 2), later(live, 2)), live

    def loss(weights, target, batch):
        inputs, move, reward, following, goes_on = batch
        future = jnp.where(goes_on, legal_values(target, following).max(axis=1), 0)
        q = values(weights, inputs.astype(jnp.float32))[jnp.arange(batch_size), move]
        return jnp.mean((reward + future - q) ** 2) / 2

    def adam(weights, mean, square, gradient, rate, steps):
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
        rate *= jnp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        step = jax.tree.map(lambda m, s: rate * m / (jnp.sqrt(s) + 1e-8), mean, square)
        return jax.tree.map(jnp.subtract, weights, step), mean, square

    def episode(carried, given):
        (weights, mean, square, target, replay, added), (number, key) = carried, given
        playing, sampling = jax.random.split(key)
        steps, live = play(weights, playing)
        slots = jnp.where(live, (added + jnp.arange(FIELDS)) % replay_size, replay_size)
        replay = jax.tree.map(lambda old, new: old.at[slots].set(new, mode="drop"), replay, steps)
        added += live.sum()
        copies = number % target_every == 0
        target = jax.tree.map(lambda new, old: jnp.where(copies, new, old), weights, target)
        drawn = jax.random.uniform(sampling, (2, batch_size)) * jnp.minimum(added, replay_size)
        for seat in range(2):  # in self-play an agent learns from a game once for each seat
            batch = tuple(column[drawn[seat].astype(jnp.int32)] for column in replay)
            gradient = jax.grad(loss)(weights, target, batch)
            rate, count = learning_rate * (1 - number / episodes), 2.0 * number + seat + 1
            weights, mean, square = adam(weights, mean, square, gradient, rate, count)
        return (weights, mean, square, target, replay, added), None

    def train(key):
        first, bias, second, rest = jax.random.split(key, 4)
        weights = (
            0.4 * jax.random.uniform(first, (INPUTS, hidden), minval=-1),
            0.4 * jax.random.uniform(bias, (hidden,), minval=-1),
            0.1 / hidden**0.5 * jax.random.uniform(second, (hidden, FIELDS), minval=-1),
            jnp.zeros(FIELDS),
        )
        nothing = jax.tree.map(jnp.zeros_like, weights)
        steps, _ = jax.eval_shape(play, weights, key)
        replay = tuple(jnp.zeros((replay_size, *each.shape[1:]), each.dtype) for each in steps)
        start = (weights, nothing, nothing, weights, replay, 0)
        given = (jnp.arange(episodes), jax.random.split(rest, episodes))
        return jax.lax.scan(episode, start, given)[0][0]

    return jax.jit(jax.vmap(train))
