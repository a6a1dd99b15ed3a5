_target_: tttlab.random
