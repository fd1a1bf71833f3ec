"""Recognising a video in the start of a longer one."""

import sys
import zlib
from dataclasses import dataclass

from gac.video.info import VideoInfo


@dataclass
class Checksum:
    """A running CRC-32 of a video's packets or images, up to `limit_bytes`.

    It ignores where one ends and the next begins, so a last one that was cut short matches the
    start of the whole one.
    """

    limit_bytes: int = sys.maxsize
    size_bytes: int = 0
    crc: int = 0

    @property
    def is_full(self) -> bool:
        return self.size_bytes == self.limit_bytes

    def add(self, data: memoryview) -> None:
        kept = data[: self.limit_bytes - self.size_bytes]
        self.size_bytes += len(kept)
        self.crc = zlib.crc32(kept, self.crc)

    def matches(self, info: VideoInfo) -> bool:
        return (self.size_bytes, self.crc) == (info.content_bytes, info.content_crc)
