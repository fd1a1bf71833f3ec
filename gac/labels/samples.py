"""Samples: labels tied to a video's content instead of its path, and checked against it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from gac.labels.label import Label, refuse

# Players show a length rounded to the second, and people copy it.
END_SLACK_S = 0.5


@dataclass(frozen=True)
class Sample:
    """A labelled stretch of a video, in seconds from its start."""

    video_id: str
    start_s: float
    end_s: float
    label: str
    group: str | None
    fold: str | None
    split: str | None


def to_samples(labels: Sequence[Label], videos: Mapping[Path, tuple[str, float]]) -> list[Sample]:
    """Distinct samples, in an order that depends on neither the rows' order nor the files' names.

    `videos` gives the content id and the duration in seconds of each readable video.
    """
    refuse(
        [
            f"{label.where}: {label.video} cannot be read as a video; replace it, or leave it out."
            for label in labels
            if label.video not in videos
        ]
    )
    samples = [_to_sample(label, *videos[label.video]) for label in labels]
    refuse(
        [
            f"{label.where}: {sample.start_s:g} to {label.end_s or sample.end_s:g} s goes past "
            f"the end of {label.video.name}, which lasts {videos[label.video][1]:g} s."
            for label, sample in zip(labels, samples, strict=True)
            if sample.start_s >= sample.end_s or (label.end_s or 0) > sample.end_s + END_SLACK_S
        ]
    )
    clashes = sorted(find_clashes(samples, [sample.label for sample in samples]))
    refuse([_describe_conflict(labels[later], labels[earlier]) for later, earlier in clashes])
    return sorted(set(samples), key=_canonical_order)


def find_clashes(samples: Sequence[Sample], tags: Sequence[object]) -> Iterator[tuple[int, int]]:
    """Index pairs of samples that share footage yet differ in their tag. Touching is not sharing.

    A sample that starts inside another with a different tag is the first of exactly one pair.
    """
    order = sorted(range(len(samples)), key=lambda i: (samples[i].video_id, samples[i].start_s))
    for _, indices in groupby(order, key=lambda i: samples[i].video_id):
        last_to_end: dict[object, int] = {}
        for index in indices:
            sample = samples[index]
            for tag, other in last_to_end.items():
                if tag != tags[index] and samples[other].end_s > sample.start_s:
                    yield index, other
                    break
            if sample.end_s >= samples[last_to_end.get(tags[index], index)].end_s:
                last_to_end[tags[index]] = index


def _to_sample(label: Label, video_id: str, duration_s: float) -> Sample:
    end_s = duration_s if label.end_s is None else min(label.end_s, duration_s)
    start_s = label.start_s or 0.0
    return Sample(video_id, start_s, end_s, label.label, label.group, label.fold, label.split)


def _describe_conflict(label: Label, other: Label) -> str:
    footage = label.video.name
    if other.video != label.video:
        footage += f" (a copy of {other.video.name})"
    return (
        f"{label.where}: {label.label!r} overlaps {other.label!r} ({other.where}) in {footage}; "
        "a moment can have only one label."
    )


def _canonical_order(sample: Sample) -> tuple[str | float, ...]:
    optional = (sample.group or "", sample.fold or "", sample.split or "")
    return (sample.video_id, sample.start_s, sample.end_s, sample.label, *optional)
