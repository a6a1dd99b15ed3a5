# A Python class plays far more slowly than a compiled agent, and a checkpoint takes seconds.
episodes: 100_000
checkpoints: [100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
