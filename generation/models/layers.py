"""Blocks that the networks share. A mask is True at real tokens; padding is on the right."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class SequenceDropout(nn.Module):
    """Drops the same features at every time step of a row."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:  # [batch, time, width]
        if not self.training or not self.rate:
            return x
        return x * F.dropout(x.new_ones(x.size(0), 1, x.size(2)), self.rate)


class BiLstm(nn.Module):
    """Two one-way LSTMs, the second over each row reversed within its own length.

    No real position ever sees padding, without the cost of packed sequences.
    """

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.left_to_right = nn.LSTM(input_width, width, batch_first=True)
        self.right_to_left = nn.LSTM(input_width, width, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # -> [batch, time, 2 * width]
        positions = torch.arange(x.size(1), device=x.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)

        def mirror(y: Tensor) -> Tensor:
            return y.gather(1, mirrored.unsqueeze(2).expand_as(y))

        onward, _ = self.left_to_right(x)
        backward, _ = self.right_to_left(mirror(x))
        return torch.cat([onward, mirror(backward)], dim=2)


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Over the last axis. A row with nothing to attend to gets zeros."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1) * mask


class ProjectedAttention(nn.Module):
    """softmax(relu(XU) relu(YU)^T) Y, with one U for both sides."""

    def __init__(self, input_width: int, width: int, scale: float) -> None:
        super().__init__()
        self.projection = nn.Linear(input_width, width, bias=False)
        self.scale = scale

    def forward(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        # x [batch, n, input], y [batch, m, input], mask [batch, 1 or n, m] -> [batch, n, input]
        queries = self.projection(x).relu()
        keys = queries if y is x else self.projection(y).relu()
        return masked_softmax((queries * self.scale) @ keys.mT, mask) @ y


def optional_norm(width: int, enabled: bool) -> nn.Module:
    return nn.LayerNorm(width) if enabled else nn.Identity()


def feed_forward(input_width: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_width, width), nn.ReLU(), nn.Linear(width, width))
