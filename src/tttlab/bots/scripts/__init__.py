"""From a user's script, notebook or live object to a policy, by evidence before names.

1. The script runs (script) while its calls are noted (watch).
2. If it asks for moves, it is played (program, person, menus).
3. The calls show the player and how to ask it (observed). Only for what was never called do
   names and code order a search (candidates, search, and the hints).
4. The player is asked in every position, and then played through whole games (sweep).

grading puts these together.
"""
