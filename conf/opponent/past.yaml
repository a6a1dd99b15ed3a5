# A pool of the agent's own policies: one is taken `every` so many games, and it will `keep` the last.
_target_: tttlab.past
