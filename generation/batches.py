from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.catalog import ARCHITECTURES
from generation.config import Config
from generation.examples import Example, Examples, Ids
from generation.seeds import derive_seed
from generation.text.vocabulary import PAD


@dataclass(frozen=True)
class Batch:
    """Token ids, padded on the right."""

    history: Tensor  # [batch, history]
    document: Tensor  # [batch, document]
    sentence: Tensor  # [batch, document]: which sentence each token is in
    response: Tensor  # [batch, response]
    closeness: Tensor  # [batch]
    carry: Tensor | None = None  # [batch, state]: left by each row's previous exchange


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    def padded(rows: list[Ids]) -> Tensor:
        tensors = [torch.from_numpy(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=PAD).long().to(device)

    return Batch(
        history=padded([example.history for example in examples]),
        document=padded([example.passage.tokens for example in examples]),
        sentence=padded([example.passage.sentences for example in examples]),
        response=padded([example.response for example in examples]),
        closeness=torch.tensor([example.closeness for example in examples], device=device),
    )


def schedule(examples: Examples, config: Config, start: int = 0) -> Iterator[list[int]]:
    """The examples of each step from `start` on. It depends on the seed alone, so runs resume."""
    stateful = ARCHITECTURES[config.system].trains_with_state
    steps = _conversations_in_rows(examples, config) if stateful else _shuffled(examples, config)
    return islice(steps, start, None)


def _epochs(config: Config) -> Iterator[np.random.Generator]:
    return (np.random.default_rng(derive_seed(config.seed, "epoch", epoch)) for epoch in count())


def _shuffled(examples: Examples, config: Config) -> Iterator[list[int]]:
    """A batch holds examples of one bucket: the first that both their sides fit."""
    bucket = np.zeros(len(examples), dtype=np.int64)
    lengths = examples.lengths() - [0, 1]  # not counting the response's EOS
    for limits in config.buckets[:-1]:
        bucket += (lengths > limits).any(axis=1)
    for rng in _epochs(config):
        order = rng.permutation(len(examples))
        batches: list[NDArray[np.int64]] = []
        for members in (order[bucket[order] == index] for index in np.unique(bucket)):
            batches += np.split(members, range(config.batch_size, len(members), config.batch_size))
        for index in rng.permutation(len(batches)) if config.buckets else range(len(batches)):
            yield batches[index].tolist()


def _conversations_in_rows(examples: Examples, config: Config) -> Iterator[list[int]]:
    """Each row works through a conversation in order, then takes the next from a shuffle."""
    opens = examples.opens_conversation
    starts = np.flatnonzero(opens)
    waiting = (start for rng in _epochs(config) for start in rng.permutation(starts).tolist())
    rows = [next(waiting) for _ in range(config.batch_size)]
    while True:
        yield rows
        rows = [next(waiting) if i + 1 == len(opens) or opens[i + 1] else i + 1 for i in rows]
