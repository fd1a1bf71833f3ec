"""The commands. Each opens a session, calls a flow and prints its result."""

import sys
import time
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

import gac
from gac import flows
from gac.errors import UsageError
from gac.flows.cli import options as opt
from gac.flows.cli import summaries
from gac.flows.cli.results import ResultFormat, write_result
from gac.flows.cli.status import SOME_INPUTS_FAILED
from gac.flows.session import Session
from gac.labels.formats import FORMATS

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
labels = Typer(no_args_is_help=True, help="Bring labels in.")
export = Typer(no_args_is_help=True, help="Write results in other tools' formats.")
app.add_typer(labels, name="labels")
app.add_typer(export, name="export")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gac {gac.__version__}")
        raise Exit


@app.callback()
def root(
    _: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Recognise group activities in video archives. New here? Try `gac demo`."""


@app.command()
def run(
    paths: Annotated[list[Path], Argument(help="Videos, or folders of them.", metavar="PATH...")],
    source: Annotated[str | None, Option(help="The camera they are from.", metavar="S")] = None,
    since: opt.Since = None,
    stages: opt.Stages = None,
    detector: opt.Detector = None,
    model: Annotated[str | None, Option(help="Also score with this model.", metavar="M")] = None,
    retry_failed: opt.RetryFailed = False,
    dry_run: opt.DryRun = False,
    json: opt.Json = False,
    store: opt.Store = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Process the videos that are new, newest first."""
    started = time.monotonic()
    with _session(store, config, workers, scheduler, detector) as session:
        summary = flows.run(
            session,
            paths,
            source=source,
            since=since,
            stages=opt.listed(stages),
            model=model,
            retry_failed=retry_failed,
            dry_run=dry_run,
        )
    _finish(summary, started, dry_run, json)


@app.command()
def backfill(
    stages: opt.Stages = None,
    detector: opt.Detector = None,
    source: opt.Source = None,
    since: opt.Since = None,
    until: opt.Until = None,
    retry_failed: opt.RetryFailed = False,
    dry_run: opt.DryRun = False,
    json: opt.Json = False,
    store: opt.Store = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Bring stored videos up to the current settings."""
    started = time.monotonic()
    with _session(store, config, workers, scheduler, detector) as session:
        summary = flows.backfill(
            session,
            stages=opt.listed(stages),
            source=source,
            since=since,
            until=until,
            retry_failed=retry_failed,
            dry_run=dry_run,
        )
    _finish(summary, started, dry_run, json)


@labels.command("import")
def import_labels(
    path: Annotated[Path, Argument(help="A CSV file, a folder of classes, or a public set.")],
    dataset: opt.Dataset,
    format: Annotated[str | None, Option(help=f"One of {', '.join(FORMATS)}.", metavar="F")] = None,
    classes: Annotated[str | None, Option(help="Keep only these classes.", metavar="A,B")] = None,
    videos: Annotated[
        str | None, Option(help="Keep only names like these.", metavar="A*,B")
    ] = None,
    store: opt.Store = None,
    config: opt.Config = None,
) -> None:
    """Save labels as a dataset to train on."""
    with _session(store, config) as session:
        saved = flows.import_labels(
            session,
            path,
            dataset,
            format=format,
            classes=opt.listed(classes),
            videos=opt.listed(videos),
        )
    print(summaries.dataset_text(saved))


@app.command()
def train(
    dataset: opt.Dataset,
    name: Annotated[str, Option(help="The model's name.", metavar="M")],
    method: opt.Method = None,
    preset: opt.Preset = None,
    boxes: opt.Boxes = None,
    finetune: opt.Finetune = None,
    store: opt.Store = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Train a new version of a model, on all but the test split."""
    with _session(store, config, workers, scheduler, finetune=finetune) as session:
        model = flows.train(session, dataset, name, method=method, preset=preset, boxes=boxes)
    print(summaries.model_text(model))


@app.command()
def evaluate(
    dataset: opt.Dataset,
    method: opt.Method = None,
    preset: opt.Preset = None,
    boxes: opt.Boxes = None,
    finetune: opt.Finetune = None,
    model: Annotated[str | None, Option(help="A trained model instead.", metavar="M")] = None,
    protocol: Annotated[
        Literal["within-video"] | None,
        Option(help="Test on later frames of the training videos. It leaks."),
    ] = None,
    per_frame: Annotated[bool, Option("--per-frame", help="Count frames, not samples.")] = False,
    json: opt.Json = False,
    store: opt.Store = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Measure a method or a model on held-out samples, beside a plain classifier."""
    if model and finetune:
        raise UsageError("a model is tested as it is: give no --finetune")
    with _session(store, config, workers, scheduler, finetune=finetune) as session:
        evaluation = flows.evaluate(
            session,
            dataset,
            method=method,
            model=model,
            preset=preset,
            boxes=boxes,
            protocol=protocol,
            per_frame=per_frame,
        )
    print((summaries.evaluation_json if json else summaries.evaluation_text)(evaluation))


@app.command()
def score(
    model: Annotated[str, Option(help="The model to score with.", metavar="M")],
    source: opt.Source = None,
    since: opt.Since = None,
    until: opt.Until = None,
    json: opt.Json = False,
    store: opt.Store = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Score the store's videos, filling the tables scores and events."""
    started = time.monotonic()
    with _session(store, config, workers, scheduler) as session:
        summary = flows.score(session, model, source=source, since=since, until=until)
    _finish(summary, started, False, json)


@app.command()
def query(
    sql: Annotated[str, Argument(help="DuckDB SQL. `show tables` lists what there is.")],
    format: Annotated[ResultFormat, Option(help="How to write the rows.")] = ResultFormat.table,
    store: opt.Store = None,
    config: opt.Config = None,
) -> None:
    """Run SQL over the tables and the features."""
    write_result(_session(store, config).store.query(sql), format)


@export.command("tracks")
def export_tracks(
    video: opt.Video,
    format: Annotated[str, Option(help="mot, for MOTChallenge text.", metavar="F")] = "mot",
    store: opt.Store = None,
    config: opt.Config = None,
) -> None:
    """Write the boxes in every frame of a video."""
    if format != "mot":
        raise UsageError(f"unknown format {format!r}; tracks are exported as mot")
    with _session(store, config) as session:
        sys.stdout.writelines(f"{line}\n" for line in flows.export_mot(session, video))


@export.command("graph")
def export_graph(
    video: opt.Video,
    model: Annotated[str, Option(help="A model that has scored it.", metavar="M")],
    at: Annotated[float, Option(help="A moment in the window.", metavar="SECONDS")] = 0.0,
    store: opt.Store = None,
    config: opt.Config = None,
) -> None:
    """Write a window's semantic graph as JSON."""
    with _session(store, config) as session:
        print(dumps(flows.export_graph(session, video, model, at)))


@app.command()
def demo(
    folder: Annotated[Path, Argument(help="Where to put the footage.")] = Path("gac-demo"),
    store: Annotated[str | None, Option(help="Default: FOLDER/store.", metavar="DIR")] = None,
    config: opt.Config = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Render a small synthetic archive, and run every stage on it."""
    from gac.flows.cli.demo import demo_session, run_demo

    with demo_session(folder, store, config, workers, scheduler) as session:
        run_demo(session, folder)


def _session(
    store: str | None,
    config: Path | None,
    workers: int | None = None,
    scheduler: str | None = None,
    detector: str | None = None,
    finetune: int | None = None,
) -> Session:
    return Session(
        config,
        store=store,
        workers=workers,
        scheduler=scheduler,
        tracks=None if detector is None else {"detector": detector},
        finetune=None if finetune is None else {"epochs": finetune},
    )


def _finish(summary: flows.Summary, started: float, dry_run: bool, json: bool) -> None:
    if json:
        print(summaries.summary_json(summary, dry_run))
    elif dry_run:
        print(summaries.forecast_text(summary))
    else:
        print(summaries.summary_text(summary, time.monotonic() - started))
    if summary.failed and not dry_run:
        raise Exit(SOME_INPUTS_FAILED)
