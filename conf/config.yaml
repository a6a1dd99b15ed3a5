defaults:
  - _self_
  - game: tictactoe
  - rewards: win_loss
  - agent: qlearn
  - opponent: random  # any agent, or self
  - experiment: null  # a study from experiments/

# These keys come with this file, and `tttlab --cfg job` prints their values:
#   episodes               the run's length; null is 3,000,000, or less with a network or a search
#   seed, seeds            its first seed, and how many replicates it holds
#   window                 games in the trailing window of win_rate and its kin
#   checkpoints            how many, or a list of episode counts; null is 100, or 10 on a large game
#   seat, swap_every       the agent's: first, second or alternate; episodes between swaps
#   against                further players to grade each checkpoint against: [minimax,opponent]
#   resume                 skip a job that is finished or still being run
#   objective              the metric that a job returns to a search
#   timeout                the seconds that one call of your own code may take
#   vars                   values of your own, for interpolation
#   tracking               uri, experiment, run_name, tags and retry_seconds
