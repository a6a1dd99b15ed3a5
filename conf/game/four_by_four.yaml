# 4×4, and four in a row wins.
