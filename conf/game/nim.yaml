# Take stones from one pile. Its game.args are piles ([1,3,5,7]) and misere (true).
