import subprocess
import sys
from itertools import chain

import numpy as np

from gac.people.background import MotionDetector
from tests.people.scenes import BLUE, RED, Person, Scene, ids_on, track, walker


def tracked(scene, ticks):
    return track(scene.frames(ticks), MotionDetector())


def test_walkers_are_found_from_the_first_frame():
    scene = Scene([walker(RED, 20, 30, 70), walker(BLUE, 280, 140, -70)])
    tracks = tracked(scene, range(20))
    assert [set(ids_on(person, scene, tracks)) for person in (0, 1)] == [{0}, {1}]
    assert len(tracks) == 40


def test_someone_who_walks_in_and_stands_still_is_kept():
    scene = Scene([Person(RED, lambda t: (min(-30 + 80 * t, 130), 80))])
    assert set(ids_on(0, scene, tracked(scene, range(100)))) == {0}


def test_someone_who_only_sways_is_found():
    scene = Scene([Person(RED, lambda t: (150 + 1.5 * np.sin(5 * t), 80))])
    assert set(ids_on(0, scene, tracked(scene, range(20)))) == {0}


def test_someone_who_was_there_from_the_start_leaves_no_ghost():
    scene = Scene([Person(RED, lambda t: (40 + 60 * max(t - 1.5, 0), 80))])
    tracks = tracked(scene, range(51)).between(3, 6)
    assert len(tracks) == 21
    assert set(ids_on(0, scene, tracks)[30:]) == {0}


def test_two_people_who_touch_are_told_apart():
    frames = list(
        Scene([walker(c, x, 80, start_s=0.9) for c, x in [(RED, 100), (BLUE, 140)]]).frames(
            range(11)
        )
    )
    frames[-1].image[95:101, 124:140] = RED
    boxes = MotionDetector().detect(frames[-1], frames).boxes
    assert len(boxes) == 2
    np.testing.assert_allclose(boxes[:, [1, 3]], [[80, 144]] * 2, atol=2)


def test_a_cut_starts_a_new_background():
    before, after = Scene([], seed=1), Scene([walker(RED, -100, 80, 70)], seed=2)
    tracks = track(chain(before.frames(range(20)), after.frames(range(20, 40))), MotionDetector())
    assert ids_on(0, after, tracks) == [0] * 20
    assert len(tracks) == 20


def test_tracking_by_motion_imports_no_network_library():
    script = (
        "import sys, gac.people.tracker, gac.people.detectors as d;"
        "d.make_detector(d.TrackSettings('motion'), None);"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
