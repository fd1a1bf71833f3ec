import numpy as np

from gac.labels.matching import count_right_actions, match_people
from gac.rows import Rows


def rows(*entries, **columns):
    """From (time, track, x): boxes 30 wide."""
    time_s, track, x = np.array(entries, float).reshape(-1, 3).T
    columns = {name: np.array(values) for name, values in columns.items()}
    box = (x[:, None] * [1, 0, 1, 0] + [0, 0, 30, 60]).astype(np.float32)
    return Rows(time_s, track.astype(np.int32), {"box": box, **columns})


def test_people_are_matched_by_box_at_the_nearest_tick():
    tracks = rows((0, 0, 0), (0, 1, 100), (0.2, 0, 0), (0.2, 1, 100))
    people = rows((0.04, 0, 100), (0.16, 0, 102), (0.16, 1, 3), (0.16, 2, 300))
    assert match_people(people, tracks).tolist() == [1, 3, 2, -1]


def test_half_overlap_is_enough():
    assert match_people(rows((0, 0, 10)), rows((0, 0, 0))).tolist() == [0]
    assert match_people(rows((0, 0, 11)), rows((0, 0, 0))).tolist() == [-1]


def test_matches_are_one_to_one_and_not_greedy():
    people = rows((0, 0, 1), (0, 1, -8))
    assert match_people(people, rows((0, 0, 0))).tolist() == [0, -1]
    assert match_people(people, rows((0, 0, 0), (0, 1, 9))).tolist() == [1, 0]


def test_a_fast_mover_is_found_between_ticks_and_past_the_last():
    tracks = rows((0, 4, 0), (0.2, 4, 100), (0.4, 4, 200))
    people = rows((0.08, 0, 40), (0.32, 0, 160), (0.48, 0, 240))
    assert match_people(people, tracks).tolist() == [0, 2, 2]


def test_a_moment_at_which_nobody_was_tracked_has_no_match():
    assert match_people(rows((0.4, 0, 0)), rows((0, 0, 0), (0.2, 0, 0))).tolist() == [-1]
    assert match_people(rows((0.4, 0, 0)), rows()).tolist() == [-1]
    assert match_people(rows(), rows((0, 0, 0))).tolist() == []


def test_whoever_has_no_track_or_no_prediction_is_wrong():
    # Right, wrong, not predicted, not tracked, not labelled.
    people = rows(*[(0, i, 100 * i) for i in range(5)], action=[1, 1, 0, 0, -1])
    tracks = rows((0, 5, 400), (0, 6, 200), (0, 7, 100), (0, 8, 0))
    actions = Rows.at(0, np.array([5, 7, 8]), probabilities=np.eye(2)[[0, 0, 1]])
    assert count_right_actions(people, tracks, actions) == (1, 4)
    assert count_right_actions(people, tracks, actions.take(slice(0))) == (0, 4)
    assert count_right_actions(people, rows(), actions) == (0, 4)
