# @package hydra
# Hydra's default without its two folders, so that one which is set is known to be the user's.
sweep:
  subdir: ${hydra.job.num}
