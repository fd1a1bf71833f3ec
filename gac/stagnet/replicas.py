"""Runs one function in several processes of this machine, joined for torch's DDP.

They are plain subprocesses, since a daemonic worker may not use `multiprocessing`. Each reads its
job from a pipe, and ends when that pipe closes, so none outlives its parent. They meet through a
file and talk over the loopback interface alone.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.numpy import load, save
from torch import distributed

from gac.errors import GacError

Job = Callable[[torch.device], dict[str, np.ndarray]]

POLL_S = 0.05
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def rank_and_count() -> tuple[int, int]:
    """This process's place among those that train together, and their number."""
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def run_replicas(job: Job, processes: int, device: torch.device) -> dict[str, np.ndarray]:
    """What `job` returns in the first of some processes: one for each GPU if `processes` is 0.

    A single one is this process. Otherwise `job` must be picklable.
    """
    gpus = torch.cuda.device_count() if device.type == "cuda" else 0
    if 0 < gpus < processes:
        raise GacError(f"stagnet.processes is {processes}; it can be at most the {gpus} GPUs here")
    processes = processes or gpus
    if processes <= 1:
        return job(device)

    message = pickle.dumps(job)
    with TemporaryDirectory(prefix="gac-stagnet-") as name, ExitStack() as stack:
        folder = Path(name)
        children = []
        for rank in range(processes):
            children.append(stack.enter_context(_start(folder, rank, processes, device)))
            stack.callback(children[-1].kill)
        for child in children:
            assert child.stdin
            with suppress(BrokenPipeError):  # It has died, and `_wait` says why.
                child.stdin.write(message)
                child.stdin.flush()
        _wait(children, folder)
        return load((folder / "result").read_bytes())


def _start(
    folder: Path, rank: int, processes: int, device: torch.device
) -> subprocess.Popen[bytes]:
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": LOOPBACK,
        "NCCL_SOCKET_IFNAME": LOOPBACK,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    arguments = map(str, (folder, rank, processes, device.type))
    with (folder / f"{rank}.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
        )


def _wait(children: Sequence[subprocess.Popen[bytes]], folder: Path) -> None:
    """Return when all have succeeded, and raise as soon as one fails."""
    while any(statuses := [child.poll() for child in children]) or None in statuses:
        for rank, status in enumerate(statuses):
            if status and (folder / "refusal").exists():
                raise GacError((folder / "refusal").read_text())
            if status:
                log = (folder / f"{rank}.log").read_text(errors="replace")
                raise RuntimeError(f"training process {rank} ended with status {status}\n{log}")
        time.sleep(POLL_S)


def _serve(folder: Path, rank: int, processes: int, device_type: str) -> None:
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    on_gpu = device_type == "cuda"
    device = torch.device("cuda", rank) if on_gpu else torch.device("cpu")
    if on_gpu:
        torch.cuda.set_device(device)
    store = distributed.FileStore(str(folder / "store"), processes)
    backend = "nccl" if on_gpu else "gloo"
    distributed.init_process_group(backend, store=store, rank=rank, world_size=processes)
    try:
        result = job(device)
    except GacError as error:
        (folder / f"{rank}.refusal").write_text(str(error))
        (folder / f"{rank}.refusal").replace(folder / "refusal")
        raise
    if rank == 0:
        (folder / "result").write_bytes(save(result))
    distributed.destroy_process_group()


def _end_with_parent() -> None:
    # Not through sys.stdin, whose lock a daemon thread must not hold while Python shuts down.
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
