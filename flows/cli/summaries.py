"""Flows' results, in words and as JSON."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from gac.flows.evaluation import Evaluation
from gac.flows.execution import Summary
from gac.flows.progress import clock
from gac.labels.metrics import Metrics
from gac.methods import BASELINE_METHOD
from gac.storage.datasets import Dataset
from gac.storage.models import Model
from gac.storage.tables.by_video import video_row

_FAILURES_SHOWN = 5


def summary_text(summary: Summary, elapsed_s: float) -> str:
    lines = [f"{_count(summary.videos, 'video')} found."]
    if summary.footage_s:
        lines += [
            f"Processed {clock(summary.footage_s)} of footage in {clock(elapsed_s)}. "
            f"Segments: {_listed(summary.computed)}."
        ]
    if summary.scored:
        lines += [f"Scored {_count(summary.scored, 'segment')}."]
    if not summary.footage_s and not summary.scored:
        lines += ["Nothing new was computed."]
    return "\n".join([*lines, *_notes(summary)])


def forecast_text(summary: Summary) -> str:
    lines = [
        f"{_printable(video.path)} > {video.source} > {video.start_time or 'no start time'}"
        for video in summary.pending
    ]
    lines += [f"{_count(summary.videos, 'video')} found, {len(summary.pending)} with work to do."]
    if summary.footage_s:
        cores = os.cpu_count() or 1
        lines += [
            f"Would process {clock(summary.footage_s)} of footage. "
            f"Segments: {_listed(summary.computed)}.",
            f"Roughly {clock(summary.core_s / cores)} on {_count(cores, 'core')} without a GPU, "
            f"and {summary.megabytes:,.1f} MB of disk.",
        ]
    return "\n".join([*lines, *_notes(summary)])


def summary_json(summary: Summary, dry_run: bool) -> str:
    fields = vars(summary) | {"failed": summary.failed}
    fields["pending"] = [video_row(video) for video in summary.pending]
    if not dry_run:
        del fields["pending"], fields["core_s"], fields["megabytes"]
    return json.dumps(fields, default=lambda moment: moment.isoformat())


def dataset_text(dataset: Dataset) -> str:
    classes = dict(sorted(Counter(sample.label for sample in dataset.samples).items()))
    return (
        f"Dataset {dataset.name}, version {dataset.version}: "
        f"{_count(len(dataset.samples), 'sample')} ({_listed(classes)})."
    )


def model_text(model: Model) -> str:
    card = model.card
    text = (
        f"Model {model.name}, version {model.version}: {card.design.method} trained on "
        f"{_count(card.training.samples, 'sample')} of {', '.join(card.classes)}."
    )
    return f"{text}\nTest split: {_accuracy(card.metrics)}." if card.metrics else text


def evaluation_text(evaluation: Evaluation) -> str:
    metrics = evaluation.metrics
    results = [[evaluation.subject, _accuracy(metrics)]]
    if evaluation.subject != BASELINE_METHOD:
        results += [[f"{BASELINE_METHOD} (baseline)", _accuracy(evaluation.baseline)]]
    if evaluation.action_accuracy is not None:
        results += [["personal actions", f"accuracy {evaluation.action_accuracy:.1%}"]]
    classes = [["truth", "recall", "precision", *(f"> {name}" for name in metrics.classes)]]
    classes += [
        [name, _percent(metrics.recall[name]), _percent(metrics.precision[name]), *map(str, row)]
        for name, row in zip(metrics.classes, metrics.confusion, strict=True)
    ]
    heading = f"{_count(metrics.n, 'sample')} tested, by {evaluation.protocol}."
    return "\n".join([heading, *_aligned(results), "", *_aligned(classes)])


def evaluation_json(evaluation: Evaluation) -> str:
    fields = asdict(evaluation)
    return json.dumps(fields.pop("metrics") | fields)


def _notes(summary: Summary) -> Iterator[str]:
    if summary.passed_over:
        yield f"Passed over, not videos: {_listed(summary.passed_over)}."
    if summary.gone:
        yield f"Left out, as gone or changed since the last `gac run`: {summary.gone:,}."
    if summary.unsuited:
        yield f"Without the frames or imported boxes needed: {_count(summary.unsuited, 'video')}."
    if summary.failed_before:
        yield f"Still failing: {_count(summary.failed_before, 'video')}."
    if summary.failed:
        yield f"Failed: {_count(summary.failed, 'video')}."
        for path, cause in list(summary.failures.items())[:_FAILURES_SHOWN]:
            yield _printable(f"  {path}: {cause}")
    if summary.failed > _FAILURES_SHOWN or summary.failed_before:
        yield 'For every cause: gac query "from failures"'


def _accuracy(metrics: Metrics) -> str:
    interval = metrics.accuracy_interval
    spread = f" (95%: {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
    return (
        f"accuracy {metrics.accuracy:.1%}{spread}, mean per class {metrics.mean_class_accuracy:.1%}"
    )


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())


def _printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
