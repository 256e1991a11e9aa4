"""Every benchmark runs on one thread, as each of the product's processes does."""

import os

# Libraries read these as they load. Their idle threads spin, which would count as work.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1", NUMBA_NUM_THREADS="1")
