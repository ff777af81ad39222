"""Running a model on examples without training it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from generation.batches import Batch, collate
from generation.examples import Example
from generation.models.base import ResponseModel

BATCH_SIZE = 32


@torch.no_grad()
def batch_in_context(
    model: ResponseModel, examples: Sequence[Example], device: torch.device
) -> Batch:
    """With each row's carry made by replaying its own earlier exchanges, and nobody else's."""
    carry = None
    for turn in range(max(len(example.past) for example in examples)):
        rows = [row for row, example in enumerate(examples) if turn < len(example.past)]
        batch = collate([examples[row].past[turn] for row in rows], device)
        _, left = model.teacher_force(replace(batch, carry=None if carry is None else carry[rows]))
        assert left is not None
        carry = left.new_zeros(len(examples), left.size(1)) if carry is None else carry
        carry[rows] = left
    return replace(collate(examples, device), carry=carry)


@torch.no_grad()
def perplexity(model: ResponseModel, examples: Sequence[Example], device: torch.device) -> float:
    model.eval()
    alike = sorted(examples, key=lambda example: (len(example.past), len(example.response)))
    total = sum(
        model(batch_in_context(model, alike[start : start + BATCH_SIZE], device)).sum().item()
        for start in range(0, len(alike), BATCH_SIZE)
    )
    return math.exp(total / sum(len(example.response) for example in examples))


def with_wrong_documents(examples: Sequence[Example]) -> list[Example]:
    """Each gets another passage, if there is one. A model that reads does worse on these."""
    passages = list({id(example.passage): example.passage for example in examples}.values())
    following = {id(p): passages[(i + 1) % len(passages)] for i, p in enumerate(passages)}
    return [replace(example, passage=following[id(example.passage)]) for example in examples]
