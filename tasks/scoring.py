"""Scoring a segment's windows from its stored features."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from gac.classifier import Classifier
from gac.rows import Rows
from gac.stages import TRACKS
from gac.storage import Store
from gac.storage.catalog import Failure
from gac.storage.clips import Span, cut_clip, read_segment
from gac.storage.models import Model
from gac.storage.outputs import Output
from gac.tasks.jobs import ScoreJob, failure_of


def score_segment(store: Store, model: Model, job: ScoreJob) -> Failure | None:
    """Write a row per window: its start and key track, `end_s`, `key_time_s`, `probabilities`."""
    if store.outputs.exists(job.output):
        return None
    classifier = _classifier(store.root, model.name, model.version, model.weights)
    try:
        scores = _score(store, model, classifier, job)
    except Exception as error:
        return failure_of(job.output, error)
    store.outputs.create(
        job.output, scores, Output(TRACKS, model.card.recipes[TRACKS].id, job.segment)
    )
    return None


@lru_cache(maxsize=4)
def _classifier(root: Path, name: str, version: int, _weights: str) -> Classifier:
    # The digest is in the key because a long-lived worker may outlast a store at this path.
    models = Store(root).models
    return models.load(models.get(name, version))


def _score(store: Store, model: Model, classifier: Classifier, job: ScoreJob) -> Rows:
    recipes = model.card.recipes
    rows = read_segment(store.outputs, recipes, job.segment)
    features = [found for stage, found in rows.items() if stage != TRACKS]
    clips = [
        cut_clip(rows, Span(job.video, start_s, end_s))
        for start_s, end_s in pairwise(
            job.segment.window_edges_s(model.card.features.windows.length_s)
        )
        # Where the recording has a gap, there is nothing to score.
        if any(len(found.between(start_s, end_s)) for found in features)
    ]
    if clips:
        answer = classifier.predict(clips)
        probabilities, key_track, key_time_s = (
            answer.probabilities,
            answer.key_track,
            answer.key_time_s,
        )
    else:
        probabilities = np.empty((0, len(model.card.classes)), np.float32)
        key_track, key_time_s = np.empty(0, np.int32), np.empty(0)
    columns = {
        "end_s": np.array([clip.end_s for clip in clips]),
        "key_time_s": key_time_s,
        "probabilities": probabilities,
    }
    return Rows(np.array([clip.start_s for clip in clips]), key_track, columns)
