"""Comparing processor times."""

import time
from collections.abc import Callable


def cpu_s(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's least CPU time after a warm-up. They take turns, so that a noisy spell falls on all of them."""
    least = [float("inf")] * len(jobs)
    for turn in range(rounds + 1):
        for index, job in enumerate(jobs):
            began = time.process_time()
            job()
            if turn:
                least[index] = min(least[index], time.process_time() - began)
    return least
