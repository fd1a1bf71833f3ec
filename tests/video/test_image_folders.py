import cv2
import numpy as np
import pytest

from gac.errors import NotAVideo, UnreadableVideo
from gac.video.sequence import numbered_images, rate_of
from tests.video.footage import assert_pieces_match_whole, image_folder, numbers_of, read


def test_images_play_in_natural_order(reader, tmp_path):
    image_folder(tmp_path, range(13), "frame{}.png")
    image_folder(tmp_path, [99], "cover{}.png")
    info = reader.probe(tmp_path, 25)
    assert (info.duration_s, info.width, info.height, info.frame_count) == (0.52, 64, 48, 13)
    assert numbers_of(read(reader, tmp_path)) == [0, 2, 5, 7, 10, 12]
    assert reader.frame_times(tmp_path, info).tolist() == [n / 25 for n in range(13)]
    assert reader.probe(tmp_path, 30).video_id != info.video_id
    assert_pieces_match_whole(reader, tmp_path, piece_s=0.1)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("c2_10.JPG c2_9.JPG ._c2_8.JPG logo.jpg a.txt", "c2_9.JPG c2_10.JPG"),
        ("1.jpg", ""),
        ("a1.jpg a2.jpg b1.jpg b2.jpg", ""),
        ("clip1.mp4 clip1.jpg clip2.mp4 clip2.jpg", ""),
    ],
)
def test_which_images_form_a_video(names, expected):
    assert numbered_images(names.split()) == expected.split()


def test_seqinfo_gives_the_rate_by_either_name(reader, tmp_path):
    image_folder(tmp_path / "frames")
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nimDir=frames\nframeRate=5\n")
    info = reader.probe(tmp_path, 25)
    assert info.duration_s == 2
    assert reader.probe(tmp_path / "frames", 30) == info


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_seqinfo_as_windows_saves_it(tmp_path, encoding):
    text = '[sequence]\r\nname=Café 100%\r\n  FrameRate = "7.5" ; measured\r\n'
    (tmp_path / "seqinfo.ini").write_bytes(text.encode(encoding))
    assert rate_of(tmp_path, 25) == 7.5


@pytest.mark.parametrize("line", ["frameRate=0", "frameRate=nan", "frameRate=29,97", "frameRate"])
def test_a_bad_rate_is_refused(tmp_path, line):
    (tmp_path / "seqinfo.ini").write_text(f"[Sequence]\n{line}\n")
    with pytest.raises(UnreadableVideo, match=r"seqinfo\.ini"):
        rate_of(tmp_path, 25)


def test_damaged_images(reader, tmp_path):
    with pytest.raises(NotAVideo):
        reader.probe(tmp_path, 25)
    image_folder(tmp_path)
    (tmp_path / "5.png").write_bytes(b"")
    assert numbers_of(read(reader, tmp_path)) == [0, 2, 4, 7]
    for image in tmp_path.iterdir():
        image.write_text("damaged")
    with pytest.raises(UnreadableVideo, match="10 images"):
        reader.probe(tmp_path, 25)


def test_oversized_images_are_refused(reader, tmp_path):
    data = cv2.imencode(".png", np.zeros((8193, 8192), np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
    for name in ("1.png", "2.png"):
        (tmp_path / name).write_bytes(data)
    with pytest.raises(UnreadableVideo, match="67,108,864 pixels"):
        reader.probe(tmp_path, 25)


def test_more_images_continue_a_folder(reader, tmp_path):
    earlier = reader.probe(image_folder(tmp_path, range(5)), 10)
    assert reader.continues(image_folder(tmp_path, range(5, 12)), earlier)
    (tmp_path / "0.png").unlink()
    assert not reader.continues(tmp_path, earlier)
