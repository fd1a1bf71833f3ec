"""A clip's semantic graph: its readings, as the tables of `Prediction.details`."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit, softmax

from gac.rows import SCENE, Rows
from gac.stagnet.inference import Reading
from gac.stagnet.targets import box_units

APART = 0.499
"""Groups are joined while their pairs are on average more likely together than not."""


def details(readings: Sequence[Reading], start_s: float) -> dict[str, Rows]:
    """One clip's tables, without `clip`. A person's row is the mean of their steps in view."""
    heads = readings[0].heads
    track_id = np.unique(np.concatenate([reading.chunk.track_id for reading in readings]))

    def by_person(values: Callable[[Reading], np.ndarray]) -> np.ndarray:
        """(people, d) means of each reading's (k, t, d) values."""
        ids = [each.chunk.track_id[each.present.nonzero()[0]] for each in readings]
        steps = [values(each)[each.present] for each in readings]
        return _means(np.concatenate(ids), np.concatenate(steps))[1]

    def table(**columns: np.ndarray) -> Rows:
        return Rows.at(start_s, track_id, **columns)

    tables = {"attention": _attention(readings)}
    if "actions" in heads:
        scores = by_person(lambda each: each.heads["actions"])
        tables["actions"] = table(probabilities=softmax(scores, axis=1))
    if "offsets" in heads:
        offset = by_person(lambda each: each.heads["offsets"] * box_units(each.boxes))
        tables["offsets"] = table(offset=offset)
    if "teams" in heads:
        team = (by_person(lambda each: each.team[..., None])[:, 0] >= 0.5).astype(np.int32)
        weights = [each.step_weights.sum() for each in readings]
        scores = np.average([each.heads["teams"] for each in readings], axis=0, weights=weights)
        tables["teams"] = table(group=team, probabilities=softmax(scores, axis=1)[team])
    if "relations" in heads:
        one, other, probability = _relations(readings, track_id)
        tables["relations"] = Rows.at(
            start_s, track_id[one], other_track_id=track_id[other], probability=probability
        )
        together = np.full((len(track_id), len(track_id)), 0.5)
        together[one, other] = together[other, one] = probability
        group = sub_groups(together)
        activity = np.zeros((len(track_id), 0), np.float32)
        if "group_activities" in heads:
            scores = by_person(lambda each: each.heads["group_activities"])
            activity = softmax(_means(group, scores)[1], axis=1)[group]
        tables["groups"] = table(group=group, probabilities=activity)
    return tables


def sub_groups(together: np.ndarray) -> np.ndarray:
    """(n,) int32 groups, in order of first member, from (n, n) chances of being in the same one.

    The linkage is by average, so one doubtful pair does not chain two groups together.
    """
    if len(together) < 2:
        return np.zeros(len(together), np.int32)
    tree = linkage(squareform(1 - together, checks=False), "average")
    clusters = fcluster(tree, APART, "distance")
    _, first, group = np.unique(clusters, return_index=True, return_inverse=True)
    return first.argsort().argsort()[group].astype(np.int32)


def _attention(readings: Sequence[Reading]) -> Rows:
    """Alpha, and beta as a share of the clip's. Where chunks overlap, they are averaged."""
    keys, weights = [], []
    for each in readings:
        slot, step = each.present.nonzero()
        time_s = each.chunk.time_s
        keys += [time_s + 1j * SCENE, time_s[step] + 1j * each.chunk.track_id[slot]]
        weights += [each.step_weights, each.person_weights[slot, step]]
    key, means = _means(np.concatenate(keys), np.concatenate(weights)[:, None])
    track_id, weight = key.imag.astype(np.int32), means[:, 0]
    weight[track_id == SCENE] /= weight[track_id == SCENE].sum()
    return Rows(key.real.copy(), track_id, {"weight": weight})


def _relations(readings: Sequence[Reading], track_id: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each pair seen together, once: two positions in `track_id`, and the chance of one group."""
    keys, log_odds = [], []
    for each in readings:
        position = track_id.searchsorted(each.chunk.track_id)
        ordered = position[:, None] < position
        i, j, step = (each.present[:, None] & each.present & ordered[..., None]).nonzero()
        keys.append(position[i] * len(track_id) + position[j])
        log_odds.append(each.heads["relations"][i, j, step])
    key, means = _means(np.concatenate(keys), np.concatenate(log_odds)[:, None])
    return *np.divmod(key, len(track_id)), expit(means[:, 0])


def _means(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct (n,) keys in order, and the float32 mean of the (n, d) values of each."""
    distinct, position, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.zeros((len(distinct), values.shape[1]))
    np.add.at(sums, position, values)
    return distinct, (sums / counts[:, None]).astype(np.float32)
