"""The stagNet paper's comparisons, each a setting of the same code."""

from pathlib import Path

from benchmarks._public_sets import BOX_SETS, VIDEO_SETS, Trial, run_trials

VARIANTS: dict[str, dict] = {
    "whole": {},
    "no attention": {"attention": False},
    "no message passing": {"message_rounds": 0},
    "pooled people": {"structure": "pooled"},
    "pooled people, no LSTM": {"structure": "pooled", "recurrent": False},
    "scene only": {"structure": "scene"},
    "scene only, no LSTM": {"structure": "scene", "recurrent": False},
}
TRIALS = [
    Trial(name, dataset, "stagnet", settings={"stagnet": settings})
    for dataset in (*VIDEO_SETS, *BOX_SETS)
    for name, settings in VARIANTS.items()
    if dataset in VIDEO_SETS or settings.get("structure") != "scene"  # a scene needs frames
]


def run(data: Path) -> dict:
    return run_trials(data, TRIALS)
