"""Sharing this machine between workers."""

import os

WORKER_BYTES = 3 * 2**30

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)

# Dask has glibc hand freed memory back at once, so every large array is paged in afresh.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    "MALLOC_TOP_PAD_": str(64 * 2**20),
}


def threads_per_worker(workers: int | None) -> list[int]:
    """Each worker's threads, adding up to the cores. By default a worker a core, if they fit."""
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    workers = workers or max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))
    return share(CPU_COUNT, workers)


def share(cores: int, workers: int) -> list[int]:
    """Divide cores as evenly as they go, giving every worker at least one."""
    return [max(1, cores // workers + (index < cores % workers)) for index in range(workers)]


def worker_environment(threads: int) -> dict[str, str]:
    """This process's environment, with every numeric library held to a number of threads."""
    return _KEEP_FREED_MEMORY | dict(os.environ) | dict.fromkeys(_THREAD_VARIABLES, str(threads))
