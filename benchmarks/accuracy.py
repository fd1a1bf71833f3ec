"""Each method's accuracy on the public datasets, with the default settings."""

from pathlib import Path

from benchmarks._public_sets import BOX_SETS, VIDEO_SETS, Trial, run_trials


def run(data: Path) -> dict:
    methods = ("fusion", "stagnet", "cayley-klein")
    trials = [Trial(method, dataset, method) for dataset in VIDEO_SETS for method in methods]
    return run_trials(data, trials + [Trial("stagnet", name, "stagnet") for name in BOX_SETS])
