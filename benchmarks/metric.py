"""Cayley-Klein learning against Euclidean kNN and a learned Mahalanobis metric, and its memory."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sklearn import datasets
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gac.metric.estimator import CayleyKleinClassifier

DATASETS = {
    "wine": datasets.load_wine,
    "digits": datasets.load_digits,
    "breast-cancer": datasets.load_breast_cancer,
}
CLASSIFIERS = {
    "euclidean-knn": KNeighborsClassifier(3),
    "unlearned-start": CayleyKleinClassifier("mahalanobis", steps=0),
    "mahalanobis": CayleyKleinClassifier("mahalanobis"),
    "elliptic": CayleyKleinClassifier("elliptic"),
    "elliptic-shared": CayleyKleinClassifier("elliptic", per_class=False),
    "hyperbolic": CayleyKleinClassifier("hyperbolic"),
}
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
LARGE_SAMPLES, LARGE_FEATURES, LARGE_CLASSES = 100_000, 64, 10


def run(data: Path | None) -> dict:
    """Cross-validated accuracies and the cost of one large fit. It needs nothing from `data`."""
    accuracy = {
        dataset: {name: _accuracy(model, dataset) for name, model in CLASSIFIERS.items()}
        for dataset in DATASETS
    }
    # A process of its own, so that the peak is this fit's alone.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return {"accuracy": accuracy, "large_fit": fresh.submit(_large_fit).result()}


def _accuracy(classifier: BaseEstimator, dataset: str) -> float:
    samples, labels = DATASETS[dataset](return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), classifier)
    return float((cross_val_predict(pipeline, samples, labels, cv=FOLDS) == labels).mean())


def _large_fit() -> dict:
    samples, labels = datasets.make_classification(
        LARGE_SAMPLES, LARGE_FEATURES, n_informative=16, n_classes=LARGE_CLASSES, random_state=0
    )
    started_s = time.process_time()
    model = CayleyKleinClassifier(device="cpu").fit(samples, labels)
    fitted_s = time.process_time()
    model.predict(samples)
    return {
        "samples": LARGE_SAMPLES,
        "prototypes": len(model.prototypes_.samples),
        "fit_cpu_s": fitted_s - started_s,
        "predict_cpu_s": time.process_time() - fitted_s,
        "peak_memory_mb": _peak_memory_mb(),
    }


def _peak_memory_mb() -> float:
    """This process's peak resident memory on Linux. `getrusage` would include its parent's."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
