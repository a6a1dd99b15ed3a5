# 3×3, and three in a row loses.
