load: null  # a RUN whose agent to start from: its id, a prefix of that, its name or latest
load_seed: null  # which of that run's seeds; default: the lowest
load_side: agent  # which of its players: agent or opponent
frozen: false  # neither learn nor explore
