"""stagNet as the paper writes it: one person, one edge and one step at a time.

It borrows a `StagNet`'s weights and none of its code. People who are out of view are missing
from its dictionaries, so it has no masks.
"""

import math
from itertools import permutations, product

import torch


def lstm(layer, inputs, steps):
    """The states of an LSTM at the steps in `inputs`. It reads zeros at the others."""
    layer, normalise = layer.cells, layer.normalise
    weights = layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0, layer.bias_hh_l0
    h = c = torch.zeros(1, layer.hidden_size)
    states = {}
    for t in range(steps):
        x = inputs.get(t, torch.zeros(layer.input_size))
        h, c = torch.lstm_cell(x[None], (h, c), *weights)
        if t in inputs:
            states[t] = normalise(h[0])
    return states


def six(a, b):
    height = (a[3] - a[1] + b[3] - b[1]) / 2
    dx = (b[0] + b[2] - a[0] - a[2]) / 2 / height
    dy = (b[1] + b[3] - a[1] - a[3]) / 2 / height
    lengths = map(math.log1p, [abs(dx), abs(dy), abs(dx + dy), math.hypot(dx, dy)])
    return torch.tensor([*lengths, math.atan(dy / dx) / math.pi, math.atan2(dy, dx) / math.pi])


def box_features(box, size, levels):
    x1, y1, x2, y2 = box
    features = []
    for level in range(levels):
        width, height = size[0] / 2**level, size[1] / 2**level
        for row, column in product(range(2**level), repeat=2):
            across = max(0, min(x2, (column + 1) * width) - max(x1, column * width))
            down = max(0, min(y2, (row + 1) * height) - max(y1, row * height))
            features.append(across * down / (x2 - x1) / (y2 - y1))
    return torch.tensor([*features, math.log(2 * (x2 - x1) / (y2 - y1))])


def mean(vectors, width):
    return sum(vectors) / len(vectors) if vectors else torch.zeros(width)


def gate(layer, node, edge):
    return torch.sigmoid(layer(torch.cat([node, edge])))


def run_graph(graph, attended, spatial, steps):
    """Eq. 3. `attended[i][t]` and `spatial[i, j][t]` are the inputs; gives their states."""
    zero, pooling = torch.zeros(graph.node_lstm.cells.hidden_size), graph.pooling
    edges = {pair: dict.fromkeys(spatial[pair], zero) for pair in spatial}
    nodes = {
        i: lstm(graph.node_lstm, {t: torch.cat([x, zero]) for t, x in attended[i].items()}, steps)
        for i in attended
    }
    if not graph.rounds:
        for pair in spatial:
            alone = {t: torch.cat([x, zero]) for t, x in spatial[pair].items()}
            edges[pair] = lstm(graph.edge_lstm, alone, steps)
    for _ in range(graph.rounds):
        for i, j in spatial:
            inputs = {}
            for t, edge in edges[i, j].items():
                message = gate(pooling.source, nodes[i][t], edge) * nodes[i][t]
                message = message + gate(pooling.target, nodes[j][t], edge) * nodes[j][t]
                inputs[t] = torch.cat([spatial[i, j][t], message])
            edges[i, j] = lstm(graph.edge_lstm, inputs, steps)
        for i in attended:
            inputs = {}
            for t, node in nodes[i].items():
                message = zero
                for j in attended:
                    if j != i and t in attended[j]:
                        out, back = edges[i, j][t], edges[j, i][t]
                        message = message + gate(pooling.outgoing, node, out) * out
                        message = message + gate(pooling.incoming, node, back) * back
                inputs[t] = torch.cat([attended[i][t], graph.normalise(message)])
            nodes[i] = lstm(graph.node_lstm, inputs, steps)
    return nodes, edges


def run_literally(network, timeline):
    """The scores, `alpha[track, step]`, `beta[step]` and heads of one timeline, without dropout.

    The heads are `actions[track, step]` and `relations[track, other, step]`, if it has those.
    """
    settings, rows, steps = network.settings, timeline.people, len(timeline)
    hidden = settings.hidden_size
    zero = torch.zeros(hidden)

    boxes, people, unions = {}, {}, {}
    for row, (i, t) in enumerate(zip(rows.track_id.tolist(), rows["step"].tolist(), strict=True)):
        box = boxes.setdefault(i, {})[t] = rows["box"][row].tolist()
        features = [box_features(box, timeline.size, settings.pyramid_levels)]
        features += [torch.tensor(rows[stage][row]) for stage in settings.stages]
        people[i, t] = network.embedding.person(torch.cat(features))
        if "union" in rows.columns:
            for j, union in zip(rows["union_track_id"][row], rows["union"][row], strict=True):
                unions[i, j, t] = torch.tensor(union)
    in_view = [[i for i in boxes if t in boxes[i]] for t in range(steps)]
    spatial = {
        (i, j): {t: six(boxes[i][t], boxes[j][t]) for t in boxes[i] if t in boxes[j]}
        for i, j in permutations(boxes, 2)
    }

    for i in boxes:
        around = {t: mean([spatial[i, j][t] for j in in_view[t] if j != i], 6) for t in boxes[i]}
        temporal = {
            t: torch.cat([six(boxes[i][t - 1], boxes[i][t]), around[t - 1], around[t]])
            if t - 1 in boxes[i]
            else torch.zeros(18)
            for t in boxes[i]
        }
        for t, state in lstm(network.temporal_edge_lstm, temporal, steps).items():
            people[i, t] = torch.cat([people[i, t], state])

    attention, alpha = network.spatial_attention, {}
    crowd = {t: mean([people[i, t] for i in in_view[t]], 2 * hidden) for t in range(steps)}
    past = lstm(attention.lstm, crowd, steps)
    for t in range(steps):
        context = attention.from_past(past.get(t - 1, zero))
        odds = {
            i: attention.score(torch.tanh(attention.from_input(people[i, t]) + context))[0].exp()
            for i in in_view[t]
        }
        alpha |= {(i, t): odds[i] / sum(odds.values()) for i in odds}

    attended = {
        i: {t: len(in_view[t]) * alpha[i, t] * people[i, t] for t in boxes[i]} for i in boxes
    }
    no_union = torch.zeros(timeline.widths.get("union", 0))
    pairs = {
        (i, j): {
            t: torch.cat([x, unions.get((i, j, t), no_union)]) for t, x in spatial[i, j].items()
        }
        for i, j in spatial
    }
    nodes, edges = run_graph(network.graph, attended, pairs, steps)

    heads = {}
    if "actions" in network.heads:
        head = network.heads["actions"]
        heads["actions"] = {(i, t): head(torch.cat([people[i, t], nodes[i][t]])) for i, t in people}
    if "relations" in network.heads:
        head = network.heads["relations"]
        heads["relations"] = {
            (i, j, t): (head(edges[i, j][t]) + head(edges[j, i][t]))[0] / 2
            for i, j in edges
            for t in edges[i, j]
        }

    frames = {}
    for t in range(steps):
        scene = torch.cat([torch.tensor(timeline.scene[stage][t]) for stage in settings.stages])
        strongest = torch.stack([nodes[i][t] for i in in_view[t]] or [zero]).amax(0)
        weighted = sum((alpha[i, t] * nodes[i][t] for i in in_view[t]), zero)
        frames[t] = torch.cat([network.embedding.scene(scene), strongest, weighted])

    attention = network.temporal_attention
    past, states = lstm(attention.lstm, frames, steps), lstm(network.scene_lstm, frames, steps)
    beta = [
        (attention.from_input(frames[t]) + attention.from_past(past.get(t - 1, zero))).relu() + 0.01
        for t in range(steps)
    ]
    scores = sum(beta[t] * network.group_head(states[t]) for t in range(steps)) / sum(beta)
    return scores, alpha, torch.cat(beta), heads
