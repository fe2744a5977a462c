"""The recurrent update operator. Layers are named as in the checkpoint."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu, softplus

from app.networks.droid import correlation
from app.networks.droid.encoder import conv

_WIDTH = 128


class Update(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.corr_encoder = nn.Sequential(
            conv(correlation.CHANNELS, _WIDTH, 1), nn.ReLU(), conv(_WIDTH, _WIDTH, 3), nn.ReLU()
        )
        self.flow_encoder = nn.Sequential(conv(4, _WIDTH, 7), nn.ReLU(), conv(_WIDTH, 64, 3), nn.ReLU())
        self.gru = _Gru(inputs=2 * _WIDTH + 64)
        self.delta = nn.Sequential(conv(_WIDTH, _WIDTH, 3), nn.ReLU(), conv(_WIDTH, 2, 3))
        self.weight = nn.Sequential(conv(_WIDTH, _WIDTH, 3), nn.ReLU(), conv(_WIDTH, 2, 3), nn.Sigmoid())
        self.agg = Pooling()

    def forward(self, hidden: Tensor, context: Tensor, lookup: Tensor, motion: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each edge: its new hidden state, the correction to its matches, and their weights."""
        hidden = self.gru(hidden, torch.cat([context, self.corr_encoder(lookup), self.flow_encoder(motion)], 1))
        return hidden, self.delta(hidden), self.weight(hidden)


class Pooling(nn.Module):
    """What the edges that leave a frame say about its depth."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(_WIDTH, _WIDTH, 3), conv(_WIDTH, _WIDTH, 3)
        self.eta = nn.Sequential(conv(_WIDTH, 1, 3))
        self.upmask = nn.Sequential(conv(_WIDTH, 9 * 8 * 8, 1))  # The checkpoint has it. Our depth is not upsampled.

    def forward(self, hidden: Tensor, edge_counts: list[int]) -> Tensor:
        """A summary for each source frame. A frame's edges lie together."""
        means = [edges.mean(0) for edges in relu(self.conv1(hidden)).split(edge_counts)]
        return relu(self.conv2(torch.stack(means)))

    def damping(self, summary: Tensor) -> Tensor:
        return 0.01 * softplus(self.eta(summary).float())[:, 0]


class _Gru(nn.Module):
    """Each gate also sees a mean over the whole picture."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.convz, self.convr, self.convq = (conv(_WIDTH + inputs, _WIDTH, 3) for _ in range(3))
        self.w, self.convz_glo, self.convr_glo, self.convq_glo = (conv(_WIDTH, _WIDTH, 1) for _ in range(4))

    def forward(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        overall = (self.w(hidden).sigmoid() * hidden).mean((2, 3), keepdim=True)
        both = torch.cat([hidden, inputs], 1)
        renewed = (self.convz(both) + self.convz_glo(overall)).sigmoid()
        recalled = (self.convr(both) + self.convr_glo(overall)).sigmoid()
        proposal = (self.convq(torch.cat([recalled * hidden, inputs], 1)) + self.convq_glo(overall)).tanh()
        return torch.lerp(hidden, proposal, renewed)
