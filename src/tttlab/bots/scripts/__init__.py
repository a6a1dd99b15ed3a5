"""From a user's script, notebook or live object to a policy, by evidence before names.

`reader` takes these steps:

1. The script runs (script) while its calls are noted (watch).
2. If it asks for moves, it is played (playing/).
3. The calls show the player (evidence, choosing), and how to ask it (observed, roles). Only for
   what was never called do names and code order a search (searching/).
4. The player is asked (asking) in a few positions (trials), then in all, and then through whole
   games (sweep). `grading` adds what a user must know to trust the result.
"""
