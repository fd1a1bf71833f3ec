"""Opening a video file, listing its packets, and returning to any one of them."""

import errno
import io
import math
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from gac.errors import NotAVideo, UnreadableVideo
from gac.video.checksum import Checksum
from gac.video.info import check_length, check_size
from gac.video.sampling import Beat

_USUAL_RATE_HZ = 25
_STILL_BRANDS = ("avif", "heic", "heix", "mif1")
_PACKET = np.dtype(
    [(name, np.float64) for name in ("pts", "dts", "duration", "pos", "size", "key", "discard")]
)


@dataclass(frozen=True, eq=False)
class Packets:
    """A video stream's packets, in the order of the file.

    Attributes:
        table: (n,) records of pts, dts and duration (in units of `time_base`), pos, size, key and
            discard. What the file does not say is NaN.
        time_base: Seconds per unit.
        nominal_step: Units per frame, if the header is to be believed.
        format_name: FFmpeg's name for the container.
        codec_name: And for the decoder.
        reorders: Whether the decoder may give frames in another order than it gets packets.
    """

    table: np.ndarray
    time_base: Fraction
    nominal_step: float
    format_name: str
    codec_name: str
    reorders: bool


class _File(io.FileIO):
    """A file that Python reads for FFmpeg, so that a disk's errors stay apart from a video's."""

    def __init__(self, path: Path, beat: Beat) -> None:
        super().__init__(path)
        self.name = "video"  # FFmpeg finds protocols, patterns and formats in a name.
        self._beat = beat

    def read(self, size: int | None = -1, /) -> bytes:
        self._beat()
        return super().read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        try:
            return super().seek(offset, whence)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return -errno.EINVAL  # A damaged index asked for an impossible position.


@contextmanager
def open_stream(path: Path, beat: Beat) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a file, and pick its largest video stream."""
    with _File(path, beat) as file:
        try:
            # With no protocol allowed, a playlist can open nothing that it names.
            container = av.open(
                file,
                "r",
                container_options={"protocol_whitelist": "none"},
                metadata_errors="ignore",
            )
        except av.FFmpegError as error:
            raise UnreadableVideo(_why_unopened(path)) from error
        with container:
            yield container, _main_stream(container)


def list_packets(path: Path, checksum: Checksum, beat: Beat) -> Packets:
    """Read through a file without decoding it, until it ends or `checksum` is full."""
    values = array("d")
    with open_stream(path, beat) as (container, stream):
        for count, packet in enumerate(_demux(container, stream), 1):
            check_length(count)
            values.extend(_record(packet))
            checksum.add(memoryview(packet))
            if checksum.is_full:
                break
        table, name = np.frombuffer(values, _PACKET), container.format.name
        if not len(table) or stream.time_base is None:
            raise UnreadableVideo("The file has a video stream, but no frames.")
        if len(table) == 1 and (name.endswith("_pipe") or name in ("gif", "ico", "mjpeg")):
            raise NotAVideo("The file is a still image.")
        step = 1 / (stream.time_base * (stream.guessed_rate or _USUAL_RATE_HZ))
        codec = stream.codec_context
        return Packets(table, stream.time_base, float(step), name, codec.name, codec.has_b_frames)


@contextmanager
def open_at(
    path: Path, packets: Packets, index: int, beat: Beat
) -> Iterator[tuple[VideoStream, Iterator[av.Packet]]]:
    """Open a file, and give its packets from number `index` on.

    A seek may land anywhere when timestamps are missing or repeat, so it counts only if it leads to
    the very packet. Otherwise packets are counted off from the start, undecoded.
    """
    target = packets.table[index]
    if index and not np.isnan([target["pts"], target["pos"]]).any():
        with open_stream(path, beat) as (container, stream):
            if following := _seek(container, stream, target):
                yield stream, following
                return
    with open_stream(path, beat) as (container, stream):
        yield stream, islice(_demux(container, stream), index, None)


def _seek(
    container: InputContainer, stream: VideoStream, target: np.void
) -> Iterator[av.Packet] | None:
    try:
        container.seek(int(np.fmin(target["pts"], target["dts"])) - 1, stream=stream)
    except av.FFmpegError:
        return None
    following = _demux(container, stream)
    for packet in following:
        if (packet.pos, packet.pts, packet.size) == (target["pos"], target["pts"], target["size"]):
            return chain([packet], following)
        if (packet.pos or 0) > target["pos"]:
            break
    return None


def _demux(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """Packets, up to the end or to damage that the demuxer cannot get past."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _record(packet: av.Packet) -> list[float]:
    known = (packet.pts, packet.dts, packet.duration or None, packet.pos, packet.size)
    flags = [packet.is_keyframe, packet.is_discard]
    return [*(math.nan if value is None else value for value in known), *flags]


def _main_stream(container: InputContainer) -> VideoStream:
    if container.metadata.get("major_brand") in _STILL_BRANDS:
        raise NotAVideo("The file is a still image.")
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving and container.streams.audio:
        raise NotAVideo("The file has sound, but no moving picture.")
    if not moving:
        raise UnreadableVideo("The file has no video stream.")
    known = [stream for stream in moving if stream.codec_context is not None]
    if not known:
        raise UnreadableVideo("The video's codec is not one that FFmpeg decodes.")
    stream = max(known, key=lambda stream: stream.width * stream.height)
    check_size(stream.width, stream.height)
    return stream


def _why_unopened(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(16)
    if not head:
        return "The file is empty."
    if head.startswith((b"#EXTM3U", b"ffconcat")):
        return "The file is a playlist, and those are not followed: name the videos themselves."
    if head[4:8] == b"ftyp":
        return "The MP4 file's index (moov) is missing or damaged, as when a recording is cut off."
    return "The file is damaged, or in no video format that FFmpeg knows."
