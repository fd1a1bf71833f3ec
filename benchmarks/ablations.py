"""The stagNet paper's comparisons, each a setting of the same code."""

from pathlib import Path

from benchmarks._public_sets import Trial, run_trials

POOLED = {"structure": "pooled", "attention": False}
SCENE = {"structure": "scene", "attention": False}
OF_PEOPLE: dict[str, dict] = {
    "no attention": {"attention": False},
    "no message passing": {"message_rounds": 0},
    "pooled people": POOLED,
    "pooled people, no LSTM": POOLED | {"recurrent": False},
}
OF_SCENE: dict[str, dict] = {
    "scene only": SCENE,
    "scene only, no LSTM": SCENE | {"recurrent": False},
}
TRIALS = [
    Trial(name, dataset, "stagnet", settings={"stagnet": common | settings})
    for dataset, common, variants in (
        # Without early stopping, so that every variant trains for as long.
        ("fight-surv", {"patience": 0}, {"whole": {}} | OF_PEOPLE | OF_SCENE),
        ("volleyball-corrected", {}, OF_PEOPLE),
    )
    for name, settings in variants.items()
]


def run(data: Path) -> dict:
    """On Volleyball, the whole network's figure is that of the `accuracy` benchmark."""
    return run_trials(data, TRIALS)
