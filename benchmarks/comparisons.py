"""The comparisons of the Cayley-Klein paper, each as a change of settings."""

from pathlib import Path

from benchmarks._public_sets import VIDEO_SETS, Trial, run_trials

METHOD = "cayley-klein"
NOISE = {"noise_std": 10.0}
DTCWT, MAHALANOBIS = {"transform": "dtcwt"}, {"geometry": "mahalanobis"}
LBP, SHAPE_CONTEXT = {"pattern": "lbp"}, {"contour_descriptor": "shape-context"}

CHANGES: dict[str, tuple[dict, dict]] = {
    "default": ({}, {}),
    "dtcwt-mahalanobis": (DTCWT, MAHALANOBIS),
    "lbp-shape-context": (LBP, SHAPE_CONTEXT),
    "default-noise": (NOISE, {}),
    "dtcwt-mahalanobis-noise": (DTCWT | NOISE, MAHALANOBIS),
}
"""By name, the settings of the wavelet stage and of the method."""


def run(data: Path) -> dict:
    trials = []
    for dataset in VIDEO_SETS:
        for name, (wavelet, method) in CHANGES.items():
            settings = {"wavelet": wavelet, METHOD: method}
            trials.append(Trial(name, dataset, METHOD, settings=settings))
        trials.append(Trial("paper", dataset, METHOD, preset="paper"))
    return run_trials(data, trials)
