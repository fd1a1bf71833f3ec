"""Choosing and ordering videos by source and time."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from gac.errors import GacError, UsageError
from gac.flows.session import Session
from gac.storage.catalog import Video

Moment = datetime | str | None
"""A datetime or ISO 8601 text. Without an offset, it is in `archive.timezone`."""


def to_time(session: Session, moment: Moment) -> datetime | None:
    if moment is None:
        return None
    try:
        parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    except ValueError as error:
        raise UsageError(f"{moment!r} is not a time like 2026-03-14 or 2026-03-14T09:30") from error
    zone = ZoneInfo(session.config.section("archive").timezone)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)


def end_time(video: Video) -> datetime | None:
    return video.start_time and video.start_time + timedelta(seconds=video.info.duration_s)


def select(session: Session, source: str | None, since: Moment, until: Moment) -> list[Video]:
    """The store's videos of a source that overlap a stretch of time, newest first."""
    start, stop = to_time(session, since), to_time(session, until)
    videos = session.store.catalog.videos()
    if source is not None:
        sources = sorted({video.source for video in videos})
        if source not in sources:
            raise GacError(f"there is no source {source!r} (the store has {', '.join(sources)})")
        videos = [video for video in videos if video.source == source]
    ends = {video: end for video in videos if (end := end_time(video))}
    untimed = [video for video in videos if video not in ends]
    if (start or stop) and untimed:
        session.reporter.say(
            f"Left out {len(untimed)} videos with no start time; archive.pattern gives them one."
        )
        untimed = []
    timed = [
        video
        for video, end in ends.items()
        if not (start and end <= start) and not (stop and video.start_time >= stop)  # type: ignore[operator]
    ]
    return sorted(timed, key=ends.__getitem__, reverse=True) + untimed
