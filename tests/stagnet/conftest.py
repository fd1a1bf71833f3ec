import pytest
import torch


@pytest.fixture
def on_cpu(monkeypatch):
    """Train on the CPU, where runs repeat exactly, even beside a GPU."""
    monkeypatch.setattr("gac.stagnet.method.best_device", lambda: torch.device("cpu"))
