# With epsilon=linear, the chance of a random move falls from the start to the end value.
epsilon_start: 1.0
epsilon_end: 0.0
epsilon_episodes: null  # default: 80% of episodes
