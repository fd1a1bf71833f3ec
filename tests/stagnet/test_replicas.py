"""Training in two CPU processes."""

import fcntl
import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from gac.classifier import Lessons
from gac.errors import GacError
from gac.stagnet.replicas import run_replicas
from gac.stagnet.settings import StagNetSettings
from tests.stagnet import jobs
from tests.stagnet.clips import annotate, dataset, fit, near_or_far


def test_two_processes_learn_what_one_does(on_cpu):
    clips, labels = dataset(near_or_far, 44, seed=0)
    lessons = Lessons([annotate(clip, action=[0, 1]) for clip in clips], 2, mirrored=np.arange(2))
    # Without dropout, which each process draws for itself. Batches are uneven, and then of one.
    settings = StagNetSettings(
        pixels=False, hidden_size=4, epochs=2, validation_folds=2, dropout=0, input_dropout=0
    )
    settings = replace(settings, top_updates=2, top_batch_size=1)
    one, two = (fit(clips, labels, replace(settings, processes=n), lessons) for n in (1, 2))
    assert two.temperature == pytest.approx(one.temperature, rel=0.02)
    for name, values in one.tensors().items():
        if name.startswith("network."):
            assert two.tensors()[name] == pytest.approx(values, abs=1e-3), name


def test_a_refusal_in_one_process_ends_all_and_reaches_the_user(tmp_path):
    with pytest.raises(GacError, match=r"^no such clip$"):
        run_replicas(partial(jobs.refuse_in_second, tmp_path), 2, torch.device("cpu"))
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "0").read_text()), 0)


def test_processes_do_not_outlive_a_killed_parent(tmp_path):
    command = [sys.executable, "-m", jobs.__name__, tmp_path]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as parent:
        while not all((tmp_path / rank).exists() for rank in "01"):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.kill()
    killed_s = time.monotonic()
    for rank in "01":
        with (tmp_path / rank).open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
    assert time.monotonic() - killed_s < jobs.STAY_S / 2


def test_more_processes_than_gpus_are_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(GacError, match="is 3; it can be at most the 2 GPUs"):
        run_replicas(jobs.stay, 3, torch.device("cuda"))
