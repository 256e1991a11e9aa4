"""Settings of the process's memory that suit a long run over frames."""

import ctypes
import gc

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def settle_memory() -> None:
    """Call this once everything is loaded."""
    # What was loaded stays for good. Left to the collector, it is walked again and again in long pauses.
    gc.freeze()
    # glibc hands each freed frame back to the kernel, and faulting the next one in costs more than sending it.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 64 * 2**20)
