"""Training and evaluating. Both first compute whatever features the samples lack."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import numpy as np

import gac
from gac.errors import GacError, UsageError
from gac.flows.execution import carry_out
from gac.flows.planning import Plan, usable_model
from gac.flows.session import Session
from gac.labels.metrics import Metrics, measure
from gac.labels.splits import evaluation_folds, group_codes, training_indices
from gac.methods import BASELINE_METHOD, DEFAULT_METHOD, METHODS
from gac.stages import TRACKS, FeatureSettings
from gac.storage.clips import Span
from gac.storage.datasets import Dataset
from gac.storage.files import check_name
from gac.storage.models import Model, TrainingRecord
from gac.storage.recipes import Recipes
from gac.tasks.jobs import Examples, FitJob


@dataclass(frozen=True)
class Evaluation:
    """How a method or a model did, and how the `linear` baseline did on the same samples.

    `baseline` is None only for a model whose training samples are not in this dataset.
    """

    subject: str
    protocol: str
    metrics: Metrics
    baseline: Metrics | None


def train(session: Session, dataset: str, name: str, *, method: str = DEFAULT_METHOD) -> Model:
    """Train on all but the test split, and register a new version of the model `name`."""
    check_name("model", name)
    _check_method(method)
    data, examples = _load(session, dataset)
    chosen = training_indices(data.samples)
    rest = np.setdiff1d(np.arange(len(data.samples)), chosen)
    settings = _dataset_settings(session, examples)
    job = _fit_job(session, method, settings, examples.take(chosen), examples.take(rest))
    _compute_missing(session, [(job.recipes, examples.spans)])
    record = TrainingRecord(
        data.name,
        data.version,
        len(chosen),
        sorted({span.video.video_id for span in job.train.spans}),
        sorted({group for index in chosen if (group := data.samples[index].group)}),
        datetime.now(UTC),
        gac.__version__,
    )
    model = session.engine.run("train", session, job, name, record)
    session.store.publish()
    return model


def evaluate(
    session: Session, dataset: str, *, method: str | None = None, model: str | None = None
) -> Evaluation:
    """Measure a method by training it afresh for each fold, or a model on groups it never saw."""
    if method and model:
        raise UsageError("evaluate takes a method or a model, not both")
    if model:
        return _evaluate_model(session, dataset, usable_model(session, model))
    method = _check_method(method or DEFAULT_METHOD)
    data, examples = _load(session, dataset)
    protocol = evaluation_folds(data.samples)
    settings = _dataset_settings(session, examples)
    jobs = [
        _fit_job(session, name, settings, examples.take(train), examples.take(test))
        for name in dict.fromkeys([method, BASELINE_METHOD])
        for train, test in protocol.folds
    ]
    predicted = _predict(session, jobs, None)
    tested = examples.take(np.concatenate([test for _, test in protocol.folds]))
    count = len(protocol.folds)
    metrics, baseline = _measure(tested, predicted[:count]), _measure(tested, predicted[-count:])
    return Evaluation(method, protocol.name, metrics, baseline)


def _evaluate_model(session: Session, dataset: str, model: Model) -> Evaluation:
    data, examples = _load(session, dataset)
    record, catalog = model.card.training, session.store.catalog
    # A video that has grown since still holds what the model saw.
    seen_videos = {catalog.video(video_id).video_id for video_id in record.video_ids}
    trained_on = np.array([span.video.video_id in seen_videos for span in examples.spans])
    same_group = np.isin([sample.group or "" for sample in data.samples], record.groups)
    groups = np.array(examples.groups)
    unseen = np.flatnonzero(~np.isin(groups, groups[trained_on | same_group]))
    if not len(unseen):
        raise GacError(
            f"the model {model.name!r} has seen every group of {dataset!r}: evaluate it on other "
            f"labels, or its method with --method {model.card.method}"
        )
    known, tested = examples.take(np.flatnonzero(trained_on)), examples.take(unseen)
    jobs = []
    if len(set(known.labels)) > 1:
        jobs = [_fit_job(session, BASELINE_METHOD, model.card.features, known, tested)]
    predicted = _predict(session, jobs, (model, tested.spans))
    baseline = _measure(tested, predicted[1:]) if jobs else None
    return Evaluation(model.recipe, "unseen groups", _measure(tested, predicted[:1]), baseline)


def _check_method(method: str) -> str:
    if method not in METHODS:
        raise UsageError(f"unknown method {method!r}; the methods are {', '.join(METHODS)}")
    return method


def _load(session: Session, dataset: str) -> tuple[Dataset, Examples]:
    data, catalog = session.store.datasets.latest(dataset), session.store.refresh()
    spans = [Span(catalog.video(one.video_id).info, one.start_s, one.end_s) for one in data.samples]
    labels = [sample.label for sample in data.samples]
    return data, Examples(spans, labels, group_codes(data.samples).tolist())


def _dataset_settings(session: Session, examples: Examples) -> FeatureSettings:
    """The configuration, over the settings that most of the samples were processed with."""
    catalog = session.store.catalog
    sources = (catalog.video(span.video.video_id).source for span in examples.spans)
    counts = Counter(settings for source in sources if (settings := catalog.settings(source)))
    return session.config.features(counts.most_common(1)[0][0] if counts else None)


def _fit_job(
    session: Session, method: str, features: FeatureSettings, train: Examples, test: Examples
) -> FitJob:
    if len(classes := set(train.labels)) < 2:
        raise GacError(f"training needs two classes or more, and has only {', '.join(classes)!r}")
    recipes = session.cookbook.recipes(features, METHODS[method].stages)
    return FitJob(method, asdict(session.config.section(method)), recipes, train, test)


def _compute_missing(session: Session, needs: Iterable[tuple[Recipes, Sequence[Span]]]) -> None:
    catalog, plan = session.store.catalog, Plan(session)
    for recipes, spans in needs:
        for span in spans:
            video = catalog.video(span.video.video_id)
            plan.add_features(video, recipes, span.segments(recipes))
            if not catalog.recipes(video.source):
                session.cookbook.adopt(video.source, recipes[TRACKS].settings, recipes)
    for videos, problem in ((plan.gone, "are gone"), (plan.known_bad, "cannot be decoded")):
        if videos:
            raise GacError(
                f"{len(videos)} labelled videos lack features and {problem}, such as "
                f"{next(iter(videos.values())).path}: `gac run` them, or import labels without them"
            )
    summary = carry_out(session, plan)
    if summary.failed or summary.failed_before:
        raise GacError(
            f"{summary.failed + summary.failed_before} labelled videos failed; "
            '`gac query "from failures"` says why'
        )


def _predict(
    session: Session, jobs: Sequence[FitJob], trial: tuple[Model, list[Span]] | None
) -> list[list[str]]:
    needs = [(job.recipes, job.train.spans + job.test.spans) for job in jobs]
    _compute_missing(session, needs + ([(trial[0].card.recipes, trial[1])] if trial else []))
    return session.engine.run("evaluate", session, jobs, trial)


def _measure(tested: Examples, predicted: Iterable[list[str]]) -> Metrics:
    labels = [label for fold in predicted for label in fold]
    return measure(tested.labels, labels, np.array(tested.groups))
