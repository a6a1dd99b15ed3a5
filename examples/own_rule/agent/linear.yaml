_target_: linear.linear
