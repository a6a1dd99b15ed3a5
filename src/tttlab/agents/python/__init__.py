"""Plain Python classes with `field` and `reward` methods, run as agents."""
