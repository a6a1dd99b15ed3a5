"""Classes written for the course's `field` and `reward` protocol. They play tic-tac-toe only."""
