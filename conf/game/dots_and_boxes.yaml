# Whoever closes a box moves again. Its game.args are rows and columns of boxes (2).
