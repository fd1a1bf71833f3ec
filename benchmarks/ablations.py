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
    Trial(name, dataset, "stagnet", settings={"stagnet": settings})
    for dataset, variants in (
        ("fight-surv", OF_PEOPLE | OF_SCENE),
        ("volleyball-corrected", OF_PEOPLE),
    )
    for name, settings in variants.items()
]


def run(data: Path) -> dict:
    """The whole network's figures are those of the `accuracy` benchmark."""
    return run_trials(data, TRIALS)
