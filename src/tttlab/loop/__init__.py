"""The one episode loop, and what compiles it. Nothing else uses numba."""
