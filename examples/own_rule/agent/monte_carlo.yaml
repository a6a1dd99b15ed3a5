_target_: monte_carlo.monte_carlo
alpha: 0.05
mask_illegal: true
