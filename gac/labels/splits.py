"""Which samples to train on and which to test on, with no footage on both sides."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gac.errors import GacError
from gac.labels.samples import Sample, find_clashes

SEED = 0


@dataclass(frozen=True)
class Protocol:
    """How a dataset is evaluated: (training indices, test indices) for each round."""

    name: str  # "split", "folds" or "grouped folds"
    folds: list[tuple[np.ndarray, np.ndarray]]


def group_codes(samples: Sequence[Sample]) -> np.ndarray:
    """(n,) int64 codes from 0, equal for samples joined by any chain of shared groups or videos."""
    parents = list(range(len(samples)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_of_video: dict[str, int] = {}
    first_of_group: dict[str, int] = {}
    for index, sample in enumerate(samples):
        parents[index] = root(first_of_video.setdefault(sample.video_id, index))
        if sample.group is not None:
            parents[root(index)] = root(first_of_group.setdefault(sample.group, index))
    return np.unique([root(index) for index in range(len(samples))], return_inverse=True)[1]


def training_indices(samples: Sequence[Sample]) -> np.ndarray:
    """The samples that a model may be fitted to: all but the test split."""
    _refuse_shared_footage(samples, _sides_of_split(samples))
    return np.flatnonzero([sample.split != "test" for sample in samples])


def evaluation_folds(samples: Sequence[Sample], folds: int = 5) -> Protocol:
    """The user's split if it has a test part, else their folds, else up to `folds` grouped ones."""
    if len(classes := {sample.label for sample in samples}) < 2:
        raise GacError(f"The dataset has {_only(classes)}; evaluation needs two classes or more.")
    if any(sample.split == "test" for sample in samples):
        name = "split"
        parts = _sides_of_split(samples)
        tested = ["the test split"]
    else:
        own_folds = all(sample.fold is not None for sample in samples)
        name = "folds" if own_folds else "grouped folds"
        numbers = [s.fold for s in samples] if own_folds else _grouped_folds(samples, folds)
        parts = [f"fold {number}" for number in numbers]
        # Shorter names first, so that fold 10 follows fold 9.
        tested = sorted(set(parts), key=lambda part: (len(part), part))
    _refuse_shared_footage(samples, parts)
    return Protocol(name, [_hold_out(samples, parts, part) for part in tested])


def _sides_of_split(samples: Sequence[Sample]) -> list[str]:
    return ["the test split" if s.split == "test" else "the training split" for s in samples]


def _grouped_folds(samples: Sequence[Sample], folds: int) -> list[int]:
    """Each sample's fold, from 1, with groups whole and classes spread as evenly as that allows."""
    from sklearn.model_selection import StratifiedGroupKFold

    if folds < 2:
        raise GacError(f"Cannot evaluate with {folds} folds; at least 2 are needed.")
    labels, codes = [sample.label for sample in samples], group_codes(samples)
    group_count, largest_class = int(codes.max()) + 1, max(Counter(labels).values())
    if group_count < 2:
        raise GacError(
            "All samples belong to one video or group, so none can be held out; "
            "label other recordings too, or give a split or fold column."
        )
    if largest_class < 2:
        raise GacError("Every class has one sample; evaluation needs more, to train and to test.")
    # The splitter's own shuffle loses the stratification before scikit-learn 1.8.
    shuffled = np.random.default_rng(SEED).permutation(group_count)[codes]
    splitter = StratifiedGroupKFold(min(folds, group_count, largest_class))
    numbers = np.zeros(len(samples), int)
    with warnings.catch_warnings():
        # Rare classes, and many of them, are the user's to have: each class's recall shows them.
        warnings.simplefilter("ignore", UserWarning)
        for number, (_, test) in enumerate(splitter.split(codes, labels, shuffled), start=1):
            numbers[test] = number
    return numbers.tolist()


def _refuse_shared_footage(samples: Sequence[Sample], parts: list[str]) -> None:
    for index, other in find_clashes(samples, parts):
        sample = samples[index]
        raise GacError(
            f"Video {sample.video_id} is in both {parts[other]} and {parts[index]} from "
            f"{sample.start_s:g} to {min(sample.end_s, samples[other].end_s):g} s; "
            "keep the same footage, and copies of it, on one side."
        )


def _hold_out(
    samples: Sequence[Sample], parts: list[str], part: str
) -> tuple[np.ndarray, np.ndarray]:
    held_out = np.array(parts) == part
    train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    if len(classes := {samples[index].label for index in train.tolist()}) < 2:
        raise GacError(
            f"Holding out {part} leaves {_only(classes)} to train on; at least two classes are "
            "needed, so spread each class over more videos, groups or folds."
        )
    return train, test


def _only(classes: set[str]) -> str:
    return f"only the class {min(classes)!r}" if classes else "no samples"
