"""Fine-tuning the appearance backbone on training examples' pixels."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gac.appearance.finetuning import TuningSample, finetune
from gac.extraction import replay
from gac.stages import STAGES, TRACKS
from gac.storage import Store
from gac.storage.clips import StoredClips
from gac.tasks.decoding import read_frames
from gac.tasks.jobs import TuneJob


def tune_backbone(store: Store, job: TuneJob) -> str:
    """Put a tuned backbone into the store, and give its name."""
    examples, recipe = job.train, job.recipes["appearance"]
    dataset = store.datasets.get(*examples.dataset)
    people = examples.people(store.datasets)
    classes, labels = np.unique(examples.labels, return_inverse=True)
    clips = StoredClips(store.outputs, {TRACKS: job.recipes[TRACKS]}, examples.spans)

    def samples() -> Iterator[TuningSample]:
        for index, (span, clip) in enumerate(zip(examples.spans, clips, strict=True)):
            place = job.places[span.video.video_id]
            frames = read_frames(place, span.video, recipe.settings.video, span.start_s, span.end_s)
            annotated = people[index] if people else None
            yield TuningSample(int(labels[index]), annotated, replay(frames, clip.rows[TRACKS]))

    assert recipe.weights  # the appearance stage always has some
    with tempfile.TemporaryDirectory() as folder:
        finetune(
            store.backbones.fetch(recipe.weights),
            Path(folder),
            samples(),
            len(clips),
            len(classes),
            len(dataset.vocabulary.actions),
            recipe.settings.appearance,
            job.settings,
        )
        return store.backbones.add(Path(folder), STAGES["appearance"].weight_files)
