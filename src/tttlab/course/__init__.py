"""Classes written for the course's `field` and `reward` protocol. They play 3×3 only."""
