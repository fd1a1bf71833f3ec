"""The stagNet paper's comparisons on fight-surv, each a setting of the same code."""

from pathlib import Path

from benchmarks._public_sets import Trial, run_trials

POOLED = {"structure": "pooled", "attention": False}
SCENE = {"structure": "scene", "attention": False}
VARIANTS: dict[str, dict] = {
    "whole": {},
    "no attention": {"attention": False},
    "no message passing": {"message_rounds": 0},
    "pooled people": POOLED,
    "pooled people, no LSTM": POOLED | {"recurrent": False},
    "scene only": SCENE,
    "scene only, no LSTM": SCENE | {"recurrent": False},
}


def run(data: Path) -> dict:
    """Without early stopping, so that every variant trains for as long."""
    trials = (
        Trial(name, "fight-surv", "stagnet", settings={"stagnet": {"patience": 0, **settings}})
        for name, settings in VARIANTS.items()
    )
    return run_trials(data, trials)
