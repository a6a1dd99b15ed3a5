"""Timing that is fair on a noisy machine."""

import statistics
import time
from contextlib import contextmanager

import psutil

ROUNDS = 5


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(works, rounds=ROUNDS):
    """Each work's median time, after a warm-up. They take turns, to meet the same noise."""
    times = [[seconds(work) for work in works.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(works, map(statistics.median, zip(*times, strict=True)), strict=True))


@contextmanager
def one_core():
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        print("This system cannot pin a process, so JAX may use several cores.")
        yield
        return
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    try:
        yield
    finally:
        process.cpu_affinity(cores)
