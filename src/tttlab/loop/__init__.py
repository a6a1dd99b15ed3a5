"""The one episode loop, and what compiles it."""
