"""The games themselves: their rules, every position numbered, symmetry and the solution."""
