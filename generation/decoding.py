from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from generation.batches import Batch, collate
from generation.checkpoint import Checkpoint
from generation.config import Config
from generation.corpora.records import Prompt
from generation.examples import Encoder
from generation.models import build_model
from generation.models.base import ResponseModel
from generation.seeds import derive_seed
from generation.text.tokens import detokenize
from generation.text.vocabulary import BOS, EOS, PAD, UNK


def respond(
    run: Checkpoint, prompts: Sequence[Prompt], device: torch.device
) -> Iterator[dict[str, str]]:
    """Replies by prompt id, a batch at a time."""
    config = run.config
    model = build_model(config, len(run.vocabulary))
    model.load_state_dict(run.best_weights or run.weights)
    model.to(device).eval()
    encoder = Encoder(run.vocabulary, config)

    for start in range(0, len(prompts), config.batch_size):
        chunk = prompts[start : start + config.batch_size]
        batch = collate([encoder.prompt(prompt) for prompt in chunk], device)
        draws = torch.from_numpy(np.stack([_draws(config, prompt) for prompt in chunk]))
        replies = sample(model, batch, draws.to(device), config)
        yield {
            prompt.id: detokenize(run.vocabulary.decode(ids))
            for prompt, ids in zip(chunk, replies, strict=True)
        }


def _draws(config: Config, prompt: Prompt) -> np.ndarray:
    """Each prompt has its own random numbers, so its reply doesn't depend on its batch."""
    rng = np.random.default_rng(derive_seed(config.seed, config.system, prompt.id))
    return rng.random(config.response_tokens, dtype=np.float32)


@torch.no_grad()
def sample(model: ResponseModel, batch: Batch, draws: Tensor, config: Config) -> list[list[int]]:
    """Top-k sampling, driven by `draws` [batch, steps] from [0, 1). The ids come without EOS."""
    state = model.encode(batch)
    token = torch.full((len(draws), 1), BOS, device=draws.device)
    finished = torch.zeros_like(token, dtype=torch.bool)
    tokens = []
    for step in range(config.response_tokens):
        features, state = model.decode(token, state)
        logits = model.output(features.squeeze(1)) / config.temperature  # [batch, vocabulary]
        logits[:, [PAD, UNK, BOS] if step else [PAD, UNK, BOS, EOS]] = -torch.inf
        token = sample_top_k(logits, draws[:, step], config.top_k).masked_fill(finished, EOS)
        tokens.append(token)
        finished |= token == EOS
        if finished.all():
            break
    return [[index for index in row if index != EOS] for row in torch.cat(tokens, 1).tolist()]


def sample_top_k(logits: Tensor, draws: Tensor, k: int) -> Tensor:
    """logits [batch, vocabulary], draws [batch] -> ids [batch, 1]."""
    top = logits.topk(min(k, logits.size(1)))
    cumulative = top.values.softmax(1).cumsum(1)
    # Scaling by the total keeps rounding from ever selecting a token of probability zero.
    rank = (cumulative < draws.unsqueeze(1) * cumulative[:, -1:]).sum(1, keepdim=True)
    return top.indices.gather(1, rank)
