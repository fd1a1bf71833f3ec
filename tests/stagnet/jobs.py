"""Jobs for other processes, which import little so that they start soon."""

import fcntl
import os
import sys
import time
from functools import partial
from pathlib import Path

import torch

from gac.errors import GacError
from gac.stagnet.replicas import rank_and_count, run_replicas

STAY_S = 60


def stay(folder, device):
    """Hold a lock on a file that is named by rank and holds the process id, until ended."""
    rank, _ = rank_and_count()
    with (folder / f"{rank}.new").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(os.getpid(), file=file, flush=True)
        Path(file.name).rename(folder / str(rank))
        time.sleep(STAY_S)


def refuse_in_second(folder, device):
    if rank_and_count()[0] == 0:
        stay(folder, device)
    while not (folder / "0").exists():
        time.sleep(0.05)
    raise GacError("no such clip")


if __name__ == "__main__":
    from tests.stagnet import jobs  # By the name under which the children can import it.

    run_replicas(partial(jobs.stay, Path(sys.argv[1])), 2, torch.device("cpu"))
