defaults:
  - _self_
  - rewards: win_loss
  - agent: qlearn
  - opponent: random  # any agent, or self
  - experiment: null  # a study from experiments/

episodes: 3_000_000
window: 1000  # games in the trailing window of win_rate and its kin
checkpoints: 100  # how many, or a list of episode counts

seat: alternate  # the agent's: first, second or alternate
swap_every: 1  # episodes between swaps, when seats alternate

seed: 0  # the first seed
seeds: 1  # how many replicates the run holds

resume: false  # skip a job whose twin is finished or still being run

tracking:
  uri: null  # default: MLFLOW_TRACKING_URI, else mlflow.db in the working directory
  experiment: null  # default: the study's name, else tttlab
  retry_seconds: 120  # how long a finished run waits for a store that has gone away
