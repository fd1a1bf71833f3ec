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


def threads_per_worker(workers: int | None) -> list[int]:
    """Each worker's threads, adding up to the cores. By default a worker a core, if they fit."""
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    workers = workers or max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))
    return share(CPU_COUNT, workers)


def share(cores: int, workers: int) -> list[int]:
    """Divide cores as evenly as they go, giving every worker at least one."""
    return [max(1, cores // workers + (index < cores % workers)) for index in range(workers)]


def thread_environment(threads: int) -> dict[str, str]:
    """This process's environment, with every numeric library held to a number of threads."""
    return os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
