# A Python class plays far more slowly than a compiled agent, and a checkpoint takes seconds.
episodes: 100_000
checkpoints: [1000, 3000, 10_000, 30_000]
