# 3 rows of 4, and three in a row wins.
