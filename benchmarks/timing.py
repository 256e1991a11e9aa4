"""CPU time on one thread. Import this first: libraries read their thread counts as they load."""

import os
import time
from collections.abc import Callable

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1", NUMBA_NUM_THREADS="1")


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
