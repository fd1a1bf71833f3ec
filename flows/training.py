"""Training and evaluating. Both first compute whatever features the samples lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gac.errors import GacError, UsageError
from gac.flows.experiment import Boxes, Experiment, check_method
from gac.flows.planning import usable_model
from gac.flows.session import Session
from gac.labels.metrics import Metrics, measure
from gac.labels.splits import evaluation_folds, training_indices
from gac.methods import BASELINE_METHOD
from gac.storage.files import check_name
from gac.storage.models import Model
from gac.storage.recipes import Recipes
from gac.tasks.jobs import Answers, Examples, FitJob


@dataclass(frozen=True)
class Evaluation:
    """How a method or a model did, and how the `linear` baseline did on the same samples.

    Attributes:
        action_accuracy: The share of annotated people whose action was right, where taught.
        baseline: None only for a model whose training samples are not in this dataset.
    """

    subject: str
    protocol: str
    metrics: Metrics
    action_accuracy: float | None
    baseline: Metrics | None


def train(
    session: Session,
    dataset: str,
    name: str,
    *,
    method: str | None = None,
    preset: str | None = None,
    boxes: Boxes | None = None,
) -> Model:
    """Train on all but the test split, and register a new version of the model `name`.

    Args:
        method: By default the best one for this kind of dataset.
        preset: Named settings of the method, such as "paper". What the user set still wins.
        boxes: By default "true" where the dataset came with boxes.
    """
    check_name("model", name)
    check_method(method)
    experiment = Experiment(session, dataset, boxes)
    chosen = training_indices(experiment.dataset.samples)
    rest = np.setdiff1d(experiment.examples.positions, chosen)
    (job,) = experiment.fit_jobs(method or experiment.default_method, [(chosen, rest)], preset)
    experiment.compute_missing(_needs([job]))
    model = session.engine.run("train", session, job, name)
    session.store.publish()
    return model


def evaluate(
    session: Session,
    dataset: str,
    *,
    method: str | None = None,
    model: str | None = None,
    preset: str | None = None,
    boxes: Boxes | None = None,
) -> Evaluation:
    """Measure a method by training it afresh for each fold, or a model on groups it never saw."""
    check_method(method)
    if model:
        if method or preset or boxes:
            raise UsageError("a model is tested as it was trained: give no method, preset or boxes")
        return _evaluate_model(session, dataset, usable_model(session, model))

    experiment = Experiment(session, dataset, boxes)
    method = method or experiment.default_method
    protocol = evaluation_folds(experiment.dataset.samples)
    jobs = experiment.fit_jobs(method, protocol.folds, preset)
    plain = experiment.fit_jobs(BASELINE_METHOD, protocol.folds, tune=False)
    if (plain[0].design, plain[0].recipes) != (jobs[0].design, jobs[0].recipes):
        jobs += plain
    experiment.compute_missing(_needs(jobs))
    answers = session.engine.run("evaluate", session, jobs, None)
    tested = experiment.examples.take(np.concatenate([test for _, test in protocol.folds]))
    count = len(protocol.folds)
    return _evaluation(method, protocol.name, tested, answers[:count], answers[-count:])


def _evaluate_model(session: Session, dataset: str, model: Model) -> Evaluation:
    experiment = Experiment(
        session, dataset, "true" if model.card.features.tracks.imported else "detected"
    )
    examples, record, catalog = experiment.examples, model.card.training, session.store.catalog
    # A video that has grown since still holds what the model saw.
    seen_videos = {catalog.video(video_id).video_id for video_id in record.video_ids}
    trained_on = np.array([span.video.video_id in seen_videos for span in examples.spans])
    same_group = np.isin([one.group or "" for one in experiment.dataset.samples], record.groups)
    groups = np.array(examples.groups)
    unseen = np.flatnonzero(~np.isin(groups, groups[trained_on | same_group]))
    if not len(unseen):
        raise GacError(
            f"the model {model.name!r} has seen every group of {dataset!r}: evaluate it on other "
            f"labels, or its method with --method {model.card.design.method}"
        )
    known, tested = np.flatnonzero(trained_on), examples.take(unseen)
    splits = [(known, unseen)] if len(set(examples.take(known).labels)) > 1 else []
    jobs = experiment.fit_jobs(BASELINE_METHOD, splits, tune=False) if splits else []
    experiment.compute_missing([(model.card.recipes, tested), *_needs(jobs)])
    answers = session.engine.run("evaluate", session, jobs, (model, tested))
    return _evaluation(model.recipe, "unseen groups", tested, answers[:1], answers[1:])


def _needs(jobs: Sequence[FitJob]) -> list[tuple[Recipes, Examples]]:
    return [(job.recipes, examples) for job in jobs for examples in (job.train, job.test)]


def _evaluation(
    subject: str, protocol: str, tested: Examples, own: list[Answers], baseline: list[Answers]
) -> Evaluation:
    def measured(folds: list[Answers]) -> Metrics:
        labels = [label for fold in folds for label in fold.labels]
        return measure(tested.labels, labels, np.array(tested.groups))

    labelled = sum(fold.labelled_actions for fold in own)
    actions = sum(fold.right_actions for fold in own) / labelled if labelled else None
    return Evaluation(
        subject, protocol, measured(own), actions, measured(baseline) if baseline else None
    )
