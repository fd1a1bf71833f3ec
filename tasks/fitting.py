"""Fitting a method to stored features, and trying it on others."""

import numpy as np

from gac.classifier import Classifier
from gac.labels.metrics import measure
from gac.methods import METHODS
from gac.storage import Store
from gac.storage.clips import Span, StoredClips
from gac.storage.models import Model, ModelCard, TrainingRecord
from gac.storage.recipes import Recipes
from gac.tasks.jobs import FitJob


def fit_and_predict(store: Store, job: FitJob) -> list[str]:
    """The labels that a fit to the training examples gives to the test examples."""
    classes, classifier = _fit(store, job)
    return _predict(store, job.recipes, classes, classifier, job.test.spans)


def fit_and_register(store: Store, job: FitJob, name: str, record: TrainingRecord) -> Model:
    """Fit, measure on the test examples if there are any, and store a new version."""
    classes, classifier = _fit(store, job)
    metrics = None
    if job.test.spans:
        predicted = _predict(store, job.recipes, classes, classifier, job.test.spans)
        metrics = measure(job.test.labels, predicted, np.array(job.test.groups))
    card = ModelCard(job.method, job.settings, classes, job.recipes, record, metrics)
    return store.models.register(name, card, classifier)


def predict_with(store: Store, model: Model, spans: list[Span]) -> list[str]:
    """The labels that a stored model gives."""
    return _predict(store, model.card.recipes, model.card.classes, store.models.load(model), spans)


def _fit(store: Store, job: FitJob) -> tuple[list[str], Classifier]:
    classes, labels = np.unique(job.train.labels, return_inverse=True)
    classifier = METHODS[job.method].build(job.settings)
    clips = StoredClips(store.outputs, job.recipes, job.train.spans)
    classifier.fit(clips, labels, np.array(job.train.groups))
    return classes.tolist(), classifier


def _predict(
    store: Store, recipes: Recipes, classes: list[str], classifier: Classifier, spans: list[Span]
) -> list[str]:
    prediction = classifier.predict(StoredClips(store.outputs, recipes, spans))
    return [classes[index] for index in prediction.probabilities.argmax(axis=1)]
