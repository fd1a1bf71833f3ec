"""The semantic graph: node and spatial-edge LSTMs that exchange messages (Eq. 3).

All people share one LSTM and all pairs another, at every step and in every round: the paper's
factor sharing. A round runs each LSTM along the whole of time, on messages pooled from the
states of the same step, so the only Python loop is over rounds.
"""

import torch
from torch import Tensor, nn

from gac.stagnet.geometry import Edges
from gac.stagnet.lstm import Lstm, normaliser
from gac.stagnet.settings import StagNetSettings


class MessagePooling(nn.Module):
    """Eq. 3, for (N, T, H) node states and (E, T, H) edge states, both 0 where masked."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.outgoing = nn.Linear(2 * hidden_size, 1, bias=False)  # U1
        self.incoming = nn.Linear(2 * hidden_size, 1, bias=False)  # U2
        self.source = nn.Linear(2 * hidden_size, 1, bias=False)  # W1
        self.target = nn.Linear(2 * hidden_size, 1, bias=False)  # W2

    def to_nodes(self, nodes: Tensor, pairs: Tensor, edges: Edges) -> Tensor:
        """m_i = sum_j sigmoid(U1 [h_i, h_ij]) h_ij + sum_j sigmoid(U2 [h_i, h_ji]) h_ji."""
        outgoing = _gate(self.outgoing, nodes, edges.source, pairs) * pairs
        incoming = _gate(self.incoming, nodes, edges.target, pairs) * pairs
        total = outgoing.new_zeros(nodes.shape)
        return total.index_add(0, edges.source, outgoing).index_add(0, edges.target, incoming)

    def to_edges(self, nodes: Tensor, pairs: Tensor, edges: Edges) -> Tensor:
        """m_ij = sigmoid(W1 [h_i, h_ij]) h_i + sigmoid(W2 [h_j, h_ij]) h_j."""
        source = _gate(self.source, nodes, edges.source, pairs) * nodes.index_select(
            0, edges.source
        )
        target = _gate(self.target, nodes, edges.target, pairs) * nodes.index_select(
            0, edges.target
        )
        return source + target


def _gate(layer: nn.Linear, nodes: Tensor, end: Tensor, pairs: Tensor) -> Tensor:
    """sigmoid(w [h_end, h_edge]): (E, T, 1). The node's half is taken once a node, not an edge."""
    of_node, of_edge = layer.weight[0].chunk(2)
    return torch.sigmoid((nodes @ of_node).index_select(0, end) + pairs @ of_edge)[..., None]


class SemanticGraph(nn.Module):
    """Infers the state of every person and pair."""

    def __init__(self, person_size: int, pair_size: int, settings: StagNetSettings) -> None:
        super().__init__()
        hidden = settings.hidden_size
        self.rounds = settings.message_rounds
        self.node_lstm = Lstm(person_size + hidden, settings)
        self.edge_lstm = Lstm(pair_size + hidden, settings)
        self.pooling = MessagePooling(hidden)
        self.normalise = normaliser(settings)

    def forward(
        self, people: Tensor, pair_inputs: Tensor, present: Tensor, edges: Edges
    ) -> tuple[Tensor, Tensor]:
        """(N, T, H) node states and (E, T, H) edge states.

        `people` is (N, T, person_size), `pair_inputs` (E, T, pair_size) and `present` (N, T, 1).
        """

        def update_nodes(messages: Tensor) -> Tensor:
            return self.node_lstm.masked(torch.cat([people, messages], -1), present)

        def update_pairs(messages: Tensor) -> Tensor:
            return self.edge_lstm.masked(torch.cat([pair_inputs, messages], -1), edges.present)

        steps, hidden_size = people.shape[1], self.node_lstm.cells.hidden_size
        nodes = update_nodes(people.new_zeros(len(people), steps, hidden_size))
        pairs = people.new_zeros(len(edges.source), steps, hidden_size)
        if not self.rounds:
            return nodes, update_pairs(pairs)
        for _ in range(self.rounds):
            pairs = update_pairs(self.pooling.to_edges(nodes, pairs, edges))
            nodes = update_nodes(self.normalise(self.pooling.to_nodes(nodes, pairs, edges)))
        return nodes, pairs
