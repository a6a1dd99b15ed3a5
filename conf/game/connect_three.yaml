# 4×4 with gravity, and three in a row wins.
