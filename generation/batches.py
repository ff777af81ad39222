from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.examples import Example, Ids
from generation.seeds import derive_seed
from generation.text.vocabulary import PAD


@dataclass(frozen=True)
class Batch:
    """Token ids, padded on the right."""

    history: Tensor  # [batch, history]
    document: Tensor  # [batch, document]
    response: Tensor  # [batch, response]
    closeness: Tensor  # [batch]


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    def padded(rows: list[Ids]) -> Tensor:
        tensors = [torch.from_numpy(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=PAD).long().to(device)

    return Batch(
        history=padded([example.history for example in examples]),
        document=padded([example.document for example in examples]),
        response=padded([example.response for example in examples]),
        closeness=torch.tensor([example.closeness for example in examples], device=device),
    )


def shuffled_batches(
    examples: Sequence[Example], size: int, seed: int, start: int = 0
) -> Iterator[list[Example]]:
    """Epoch after epoch. Batch `start` depends on nothing before it, so a run can resume there."""
    first_epoch, skipped = divmod(start, -(-len(examples) // size))
    for epoch in count(first_epoch):
        order = np.random.default_rng(derive_seed(seed, "epoch", epoch)).permutation(len(examples))
        for offset in range(skipped * size, len(examples), size):
            yield [examples[index] for index in order[offset : offset + size]]
        skipped = 0
