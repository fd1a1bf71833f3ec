"""How well predictions match the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gac.errors import GacError

BOOTSTRAP_DRAWS = 2000
SEED = 0


@dataclass(frozen=True)
class Metrics:
    """Shares are from 0 to 1, and every value is a plain Python one that JSON can hold."""

    n: int
    accuracy: float
    accuracy_interval: tuple[float, float] | None  # 95%; None with one group
    mean_class_accuracy: float  # the mean recall of the classes that occur in the truth
    classes: list[str]  # true or predicted, sorted
    recall: dict[str, float | None]  # None for a class that is never true
    precision: dict[str, float | None]  # None for a class that is never predicted
    confusion: list[list[int]]  # [true class][predicted class], in the order of `classes`


def measure(truth: Sequence[str], predicted: Sequence[str], groups: np.ndarray) -> Metrics:
    """Compare n predictions with the truth. Samples with equal `groups`, (n,), are dependent."""
    if len(truth) == 0:
        raise GacError("There are no samples to test on; at least one is needed.")
    names, codes = np.unique([truth, predicted], return_inverse=True)
    true_codes, predicted_codes = codes.reshape(2, -1)
    classes = names.tolist()
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (true_codes, predicted_codes), 1)

    def share_correct(totals: np.ndarray) -> dict[str, float | None]:
        rows = zip(classes, confusion.diagonal().tolist(), totals.tolist(), strict=True)
        return {name: hits / total if total else None for name, hits, total in rows}

    recall = share_correct(confusion.sum(axis=1))
    correct = true_codes == predicted_codes
    return Metrics(
        n=len(truth),
        accuracy=float(correct.mean()),
        accuracy_interval=_bootstrap_interval(correct, groups),
        mean_class_accuracy=float(np.mean([r for r in recall.values() if r is not None])),
        classes=classes,
        recall=recall,
        precision=share_correct(confusion.sum(axis=0)),
        confusion=confusion.tolist(),
    )


def _bootstrap_interval(correct: np.ndarray, groups: np.ndarray) -> tuple[float, float] | None:
    """The middle 95% of accuracies over groups drawn with replacement.

    Clips of one recording tend to be right or wrong together, so drawing single samples would
    claim more certainty than there is.
    """
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    hits = np.bincount(codes, weights=correct)
    rng = np.random.default_rng(SEED)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(BOOTSTRAP_DRAWS))
    low, high = np.quantile([hits[d].sum() / sizes[d].sum() for d in draws], (0.025, 0.975))
    return float(low), float(high)
