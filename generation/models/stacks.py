"""Layers of recurrent cells, run one time step at a time, with the whole state in one tensor."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from generation.config import Config


class Stack(nn.Module, ABC):
    parts_per_layer = 2  # h and m

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.width, self.depth = config.decoder_width, config.layers
        self.state_width = self.parts_per_layer * self.width * self.depth

    @abstractmethod
    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """x [batch, embedding], state [batch, state] -> output [batch, width], next state."""

    def input_widths(self, config: Config) -> list[int]:
        return [config.embedding_width] + [self.width] * (self.depth - 1)


class LstmStack(Stack):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.cells = nn.ModuleList(
            lstm_cell(size, self.width) for size in self.input_widths(config)
        )

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        parts, updated = torch.split(state, self.width, dim=1), []
        for layer, cell in enumerate(self.cells):
            x, memory = cell(x, parts[2 * layer : 2 * layer + 2])
            updated += [x, memory]
        return x, torch.cat(updated, dim=1)


class GruStack(Stack):
    parts_per_layer = 1

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.cells = nn.ModuleList(
            nn.GRUCell(size, self.width) for size in self.input_widths(config)
        )

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        updated = []
        for cell, hidden in zip(self.cells, torch.split(state, self.width, dim=1), strict=True):
            x = cell(x, hidden)
            updated.append(x)
        return x, torch.cat(updated, dim=1)


class GridBlock(nn.Module):
    """One block of a grid over time and depth (Kalchbrenner et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.time, self.depth = lstm_cell(width, width), lstm_cell(width, width)

    def forward(
        self, below: tuple[Tensor, Tensor], before: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, ...]:
        """Each argument is (h, m). Returns h and m to pass up, then h and m for the next step."""
        hidden, memory = self.time(below[0], before)
        # The depth cell sees the time cell's new h, and has a memory of its own from below.
        return *self.depth(hidden, below), hidden, memory


class GridStack(Stack):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.bottom = nn.Linear(config.embedding_width, 2 * self.width)
        blocks = 1 if config.tied_grid else self.depth
        self.blocks = nn.ModuleList(GridBlock(self.width) for _ in range(blocks))

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        parts, updated = torch.split(state, self.width, dim=1), []
        rising = self.bottom(x).split(self.width, dim=1)
        for layer in range(self.depth):
            outputs = self.blocks[layer % len(self.blocks)](
                rising, parts[2 * layer : 2 * layer + 2]
            )
            rising = outputs[:2]
            updated += outputs[2:]
        return rising[0], torch.cat(updated, dim=1)


def lstm_cell(input_width: int, width: int) -> nn.LSTMCell:
    """With TensorFlow's forget bias of 1, which the paper's cells had."""
    cell = nn.LSTMCell(input_width, width)
    with torch.no_grad():
        cell.bias_ih[width : 2 * width] += 1
    return cell
