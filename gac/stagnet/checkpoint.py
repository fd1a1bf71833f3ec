"""Saves a fit as it goes, so that another attempt carries on from there."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from gac.stagnet.replicas import rank_and_count

INTERVAL_S = 60.0
"""The most work that a crash loses. A fit that is shorter writes nothing."""


@dataclass
class Progress:
    """How far a fit has come.

    Attributes:
        validating: Whether it is in the run that holds groups out, or in the final one.
        updates: Those done in that run.
        best_epoch, least_loss: On the held-out groups so far.
        epochs, temperature: For the final run, as far as validation has decided them.
    """

    validating: bool = True
    updates: int = 0
    best_epoch: int = 0
    least_loss: float | None = None
    epochs: int | None = None
    temperature: float = 1.0


class Checkpoint:
    """One safetensors file, with the progress as JSON in its header: the two cannot disagree."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / "stagnet.safetensors" if folder else None
        self._saved_s = time.monotonic()

    def load(self) -> tuple[Progress, dict[str, Tensor]]:
        """The progress and the trainer's state that were last saved, or those of a new fit."""
        if not self._path or not self._path.exists():
            return Progress(), {}
        with safe_open(self._path, "pt") as file:
            names = file.keys()
            progress = Progress(**json.loads(file.metadata()["progress"]))
            return progress, {name: file.get_tensor(name).clone() for name in names}

    def save_if_due(self, progress: Progress, state: Callable[[], dict[str, Tensor]]) -> None:
        """Replace the file, whole or not at all. Of several processes, only the first writes."""
        if not self._path or rank_and_count()[0] or time.monotonic() - self._saved_s < INTERVAL_S:
            return
        # Copies, since on a GPU an LSTM's weights share one buffer.
        tensors = {name: values.to("cpu", copy=True) for name, values in state().items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=self._path.parent, suffix=".partial", delete=False) as file:
            file.write(save(tensors, {"progress": json.dumps(asdict(progress))}))
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self._path)
        self._saved_s = time.monotonic()
