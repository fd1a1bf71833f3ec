"""Evaluating on the public datasets, just as `gac evaluate` does.

Features go to the usual store (`GAC_STORE`, or ./gac-store), so later runs reuse them.
"""

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gac import flows

LABELS = {
    "fight-surv": "fight-surv/labels.csv",
    "ut-interaction": "ut-interaction/labels.csv",
    "volleyball-corrected": "volleyball-corrected",
    "social-cad": "social-cad",
}
VIDEO_SETS = ("fight-surv", "ut-interaction")
BOX_SETS = ("volleyball-corrected", "social-cad")


@dataclass(frozen=True)
class Trial:
    """One evaluation. `settings` is by section of the configuration."""

    name: str
    dataset: str
    method: str | None = None
    preset: str | None = None
    settings: dict = field(default_factory=dict)


def run_trials(data: Path, trials: Iterable[Trial]) -> dict:
    """The figures of each trial, by dataset and name. All share one cluster."""
    results: dict = {}
    with flows.Session() as session:
        config = session.config
        for trial in trials:
            if trial.dataset not in results:
                session.config = config
                flows.import_labels(session, data / LABELS[trial.dataset], trial.dataset)
                if trial.dataset in VIDEO_SETS:
                    # So that the sources keep these settings, and not the first trial's.
                    flows.run(session, data / trial.dataset)
            session.config = config.over(trial.settings)
            started = time.perf_counter()
            found = flows.evaluate(session, trial.dataset, method=trial.method, preset=trial.preset)
            figures = {
                "accuracy": found.metrics.accuracy,
                "interval": found.metrics.accuracy_interval,
                "mean_class_accuracy": found.metrics.mean_class_accuracy,
                "action_accuracy": found.action_accuracy,
                "linear": found.baseline.accuracy,
                "seconds": round(time.perf_counter() - started, 1),
            }
            results.setdefault(trial.dataset, {})[trial.name] = figures
            print(trial.dataset, trial.name, figures, file=sys.stderr)
    return results
