"""Training over many seeds, with exact evaluation at checkpoints."""
