import numpy as np

from gac.people.link import link_segments
from gac.rows import Rows
from tests.people.scenes import BLUE, GREEN, RED, Oracle, Scene, ids_on, track, walker


def standing(ticks, *lefts):
    """A segment in which track i stands at `lefts[i]`."""
    boxes = np.array([[x, 0, x + 10, 30] for x in lefts], np.float32).reshape(-1, 4)
    return Rows.concat([Rows.at(t / 10, np.arange(len(lefts)), box=boxes) for t in ticks])


def linked(*segments):
    mappings = link_segments(segments)
    assert all(mapping.dtype == np.int32 for mapping in mappings)
    return [mapping.tolist() for mapping in mappings]


def test_a_single_segment_keeps_its_ids():
    assert linked(standing(range(5), 0, 50, 100)) == [[0, 1, 2]]
    assert linked() == []


def test_ids_are_handed_on_and_newcomers_get_the_next():
    segments = (
        standing(range(6), 0, 50),
        standing(range(4, 10), 200, 51),
        standing([8, 9], 52, 0, 200),
    )
    assert linked(*segments) == [[0, 1], [2, 1], [1, 3, 2]]


def test_nothing_is_linked_through_an_empty_segment_or_without_overlap():
    segments = standing(range(6), 0), standing([4]), standing([8], 0), standing([9], 0)
    assert linked(*segments) == [[0], [], [1], [2]]


def test_a_brief_track_does_not_take_the_id_of_a_lasting_one():
    later = Rows.concat([standing([0], 1, 0), standing(range(1, 10), 1)])
    assert linked(standing(range(10), 0), later) == [[0], [0, 1]]


def test_tracking_in_segments_gives_each_person_one_id():
    scene = Scene(
        [
            walker(RED, 10, 10, 40, end_s=1.5),
            walker(BLUE, 280, 90, -40),
            walker(GREEN, 0, 170, 40, 2.5),
        ]
    )
    starts = (0, 20, 40)
    segments = [track(scene.frames(range(s, min(s + 30, 60))), Oracle(scene)) for s in starts]
    whole = Rows.concat(
        [
            rows.renumbered(ids).between(start / 10, start / 10 + 2)
            for rows, ids, start in zip(segments, link_segments(segments), starts, strict=True)
        ]
    )
    assert [set(ids_on(person, scene, whole)) for person in range(3)] == [{0}, {1}, {2}]
