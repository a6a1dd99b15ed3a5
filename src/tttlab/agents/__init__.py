"""The players: one file per rule, and the parts that rules share."""
