# 4 rows of 5 with gravity, and four in a row wins.
