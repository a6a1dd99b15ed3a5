"""Finds how to ask a player that its script never calls.

The hints order what `search` tries on each of the `candidates`, and the rules of the game judge
that. `real_player` leaves one candidate, and `by_search` grades it.
"""
