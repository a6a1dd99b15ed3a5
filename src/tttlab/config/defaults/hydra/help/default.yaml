# In place of Hydra's default, so that whatever is set here is known to be the user's.
