from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from generation.batches import Batch
from generation.catalog import ARCHITECTURES
from generation.checkpoint import Checkpoint
from generation.config import Config
from generation.corpora.records import Prompt
from generation.evaluation import batch_in_context
from generation.models import build_model
from generation.models.base import ResponseModel
from generation.seeds import derive_seed
from generation.text.documents import tokens_to_read
from generation.text.tokens import SENTENCE_ENDS, detokenize
from generation.text.vocabulary import BOS, EOS, PAD, UNK

ATTENTION_WINDOW = 40


@dataclass(frozen=True)
class Reply:
    text: str
    # source, reply (lists of tokens), and weights[reply][source] in percent
    attention: dict[str, Any] | None


def best_model(run: Checkpoint, device: torch.device) -> ResponseModel:
    model = build_model(run.config, len(run.vocabulary))
    model.load_state_dict(run.best_weights or run.weights)
    return model.to(device).eval()


def respond(
    run: Checkpoint, prompts: Sequence[Prompt], device: torch.device, config: Config | None = None
) -> Iterator[dict[str, Reply]]:
    """Replies by prompt id, a batch at a time. `config` may change how the run is decoded."""
    config = config or run.config
    architecture = ARCHITECTURES[config.system]
    model, encoder = best_model(run, device), run.encoder(config)

    for start in range(0, len(prompts), config.batch_size):
        chunk = prompts[start : start + config.batch_size]
        examples = [encoder.prompt(prompt) for prompt in chunk]
        draws = torch.from_numpy(np.stack([_draws(config, prompt) for prompt in chunk]))
        ids, weights = sample(
            model, batch_in_context(model, examples, device), draws.to(device), config
        )

        replies = {}
        for row, (prompt, example) in enumerate(zip(chunk, examples, strict=True)):
            words = run.vocabulary.decode(ids[row])
            words = _first_sentence(words) if architecture.one_sentence else words
            attention = None
            if weights is not None:
                source = run.vocabulary.decode(example.history.tolist())
                if model.attends_to == "document":
                    source = tokens_to_read(prompt.document, prompt.anchor, config.document_tokens)
                own = weights[row, : len(words), : len(source)]
                if architecture.paper == 2:  # whose input is reversed
                    source, own = source[::-1], own.flip(1)
                attention = _busiest_window(source, words, own) if source else None
            replies[prompt.id] = Reply(detokenize(words), attention)
        yield replies


def _first_sentence(words: list[str]) -> list[str]:
    return words[: next((i + 1 for i, word in enumerate(words) if word in SENTENCE_ENDS), None)]


def _busiest_window(source: list[str], words: list[str], weights: Tensor) -> dict[str, Any]:
    width = min(ATTENTION_WINDOW, len(source))
    start = int(weights.sum(0).unfold(0, width, 1).sum(1).argmax())
    percent = (100 * weights[:, start : start + width]).round().int().tolist()
    return {"source": source[start : start + width], "reply": words, "weights": percent}


def _draws(config: Config, prompt: Prompt) -> np.ndarray:
    """Each prompt has its own random numbers, so its reply doesn't depend on its batch."""
    rng = np.random.default_rng(derive_seed(config.seed, config.system, prompt.id))
    return rng.random(config.response_tokens, dtype=np.float32)


@torch.no_grad()
def sample(
    model: ResponseModel, batch: Batch, draws: Tensor, config: Config
) -> tuple[list[list[int]], Tensor | None]:
    """Top-k sampling, driven by `draws` [batch, steps] from [0, 1); with k = 1, greedy decoding.

    Returns the ids without EOS, and any attention weights, [batch, steps, source].
    """
    state = model.encode(batch)
    token = torch.full((len(draws), 1), BOS, device=draws.device)
    finished = torch.zeros_like(token, dtype=torch.bool)
    tokens, attention = [], []
    for step in range(config.response_tokens):
        features, state = model.decode(token, state)
        logits = model.output(features.squeeze(1)) / config.temperature  # [batch, vocabulary]
        logits[:, [PAD, UNK, BOS] if step else [PAD, UNK, BOS, EOS]] = -torch.inf
        token = sample_top_k(logits, draws[:, step], config.top_k).masked_fill(finished, EOS)
        tokens.append(token)
        if (weights := model.attention(state)) is not None:
            attention.append(weights)
        finished |= token == EOS
        if finished.all():
            break
    ids = [[index for index in row if index != EOS] for row in torch.cat(tokens, 1).tolist()]
    return ids, torch.stack(attention, dim=1).cpu() if attention else None


def sample_top_k(logits: Tensor, draws: Tensor, k: int) -> Tensor:
    """logits [batch, vocabulary], draws [batch] -> ids [batch, 1]."""
    top = logits.topk(min(k, logits.size(1)))
    cumulative = top.values.softmax(1).cumsum(1)
    # Scaling by the total keeps rounding from ever selecting a token of probability zero.
    rank = (cumulative < draws.unsqueeze(1) * cumulative[:, -1:]).sum(1, keepdim=True)
    return top.indices.gather(1, rank)
