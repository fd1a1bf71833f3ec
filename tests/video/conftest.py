import pytest

from gac.video.reader import VideoReader


@pytest.fixture(scope="session")
def reader():
    with VideoReader() as shared:
        yield shared
