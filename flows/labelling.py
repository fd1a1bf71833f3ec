"""Importing labels as a dataset."""

from collections import Counter
from pathlib import Path

from gac.errors import GacError
from gac.flows.intake import take_in
from gac.flows.session import Session
from gac.labels.formats import read_labels
from gac.labels.samples import to_samples
from gac.storage.datasets import Dataset
from gac.storage.files import check_name
from gac.video.find import Found, find_videos


def import_labels(
    session: Session, path: str | Path, dataset: str, *, format: str | None = None
) -> Dataset:
    """Read labels, identify their videos, and save a new version of a dataset if anything differs.

    Nothing is saved unless every label is sound.
    """
    check_name("dataset", dataset)
    store, labels = session.store, read_labels(Path(path), format).labels
    catalog = store.refresh()
    where = {label.video: label.where for label in reversed(labels)}
    candidates = {}
    for video, row in where.items():
        found = find_videos([video]).videos
        if len(found) != 1:
            raise GacError(f"{row}: {video} is not a video")
        candidates[video] = found[0]

    distinct = list(dict.fromkeys(candidates.values()))
    intake = take_in(session, Found(distinct, Counter(), {}))
    catalog.draft(intake.entries)
    sightings = {Path(seen.path): seen for seen in intake.sightings}
    videos = {}
    for video, candidate in candidates.items():
        seen = sightings.get(candidate.path)
        if not seen or not seen.video_id:
            cause = seen.error if seen else "it has no picture"
            raise GacError(f"{where[video]}: cannot read {video}: {cause}")
        videos[video] = seen.video_id, catalog.contents[seen.video_id].info.duration_s
    samples = to_samples(labels, videos)

    store.commit()
    saved = store.datasets.save(dataset, samples)
    store.publish()
    return saved
