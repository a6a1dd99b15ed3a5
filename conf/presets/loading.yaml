# Gives a learner these keys:
#   load       a RUN whose agent to start from: its id, a prefix of that, its name or latest
#   load_seed  which of that run's seeds; by default the lowest
#   load_side  which of its players: agent or opponent
#   frozen     true to neither learn nor explore
