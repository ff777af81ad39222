import hashlib
import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from generation.batches import Batch, collate, shuffled_batches
from generation.catalog import ARCHITECTURES
from generation.checkpoint import FILE_NAME, Checkpoint, load_checkpoint, save_checkpoint
from generation.config import Config
from generation.corpora.records import Dialogue
from generation.errors import InputError
from generation.examples import Encoder, Example, build_vocabulary, closeness_scores
from generation.models import build_model
from generation.models.base import ResponseModel
from generation.seeds import derive_seed
from generation.text.vocabulary import PAD

SECONDS_BETWEEN_SAVES = 30

StepCallback = Callable[[int, float], None]  # steps done, the last batch's loss


def train(
    dialogues: Sequence[Dialogue],
    config: Config,
    folder: Path,
    device: torch.device,
    on_step: StepCallback = lambda step, loss: None,
) -> Checkpoint:
    """Train up to `config.max_steps`, going on from the checkpoint in `folder` if there is one."""
    run = _open_run(dialogues, config, folder)
    if run.step >= config.max_steps:
        return run
    started = time.monotonic() - run.seconds
    training, validation = _examples(dialogues, run)
    model, optimizer = _restore(run, device)

    saved_at = time.monotonic()
    batches = shuffled_batches(training, config.batch_size, config.seed, start=run.step)
    while run.step < config.max_steps:
        # Seeding each step makes a resumed run equal an unbroken one with no RNG state to store.
        torch.manual_seed(derive_seed(config.seed, "step", run.step))
        loss = training_step(model, optimizer, collate(next(batches), device), config)
        run.step += 1
        if not math.isfinite(loss):
            raise InputError(f"Training diverged at step {run.step}: the loss is {loss}.")

        at_milestone = run.step % config.validate_every == 0 or run.step == config.max_steps
        if at_milestone:
            _validate(run, model, validation, device)
        if at_milestone or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            run.seconds = time.monotonic() - started
            _save(run, model, optimizer, folder)
            saved_at = time.monotonic()
        on_step(run.step, loss)
    return run


def training_step(
    model: ResponseModel, optimizer: torch.optim.Optimizer, batch: Batch, config: Config
) -> float:
    model.train()
    optimizer.zero_grad()
    loss = weighted_loss(model, batch)
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(model.parameters(), config.gradient_clip)
    optimizer.step()
    return loss.item()


def weighted_loss(model: ResponseModel, batch: Batch) -> Tensor:
    """Loss a token, each example scaled by its closeness over the batch's mean closeness."""
    mean = batch.closeness.mean()
    weights = torch.where(mean > 0, batch.closeness / mean, 1.0)
    losses: Tensor = model(batch)
    return (weights * losses).sum() / (batch.response != PAD).sum()


@torch.no_grad()
def perplexity(
    model: ResponseModel, examples: Sequence[Example], size: int, device: torch.device
) -> float:
    model.eval()
    total = sum(
        model(collate(examples[start : start + size], device)).sum().item()
        for start in range(0, len(examples), size)
    )
    return math.exp(total / sum(len(example.response) for example in examples))


def _open_run(dialogues: Sequence[Dialogue], config: Config, folder: Path) -> Checkpoint:
    training = [dialogue for dialogue in dialogues if dialogue.split == "train"]
    if not training:
        raise InputError("The corpus has no training dialogues.")
    if ARCHITECTURES[config.system].reads_document and not any(d.document for d in training):
        raise InputError(f"{config.system} reads documents, and the corpus has none.")
    digest = hashlib.sha256()
    for dialogue in dialogues:
        if dialogue.split != "test":
            digest.update(json.dumps(dialogue.as_json()).encode())

    if not (folder / FILE_NAME).exists():
        vocabulary = build_vocabulary(training, config.vocabulary_size)
        return Checkpoint(config, vocabulary, digest.hexdigest())
    run = load_checkpoint(folder)
    run.config = replace(run.config, max_steps=config.max_steps)
    if (run.config, run.data_digest) != (config, digest.hexdigest()):
        raise InputError(f"{folder} holds a run with other settings or data. Use another folder.")
    return run


def _examples(
    dialogues: Sequence[Dialogue], run: Checkpoint
) -> tuple[list[Example], list[Example]]:
    encoder = Encoder(run.vocabulary, run.config)
    training_dialogues = [dialogue for dialogue in dialogues if dialogue.split == "train"]
    training = encoder.examples(training_dialogues)
    if ARCHITECTURES[run.config.system].weights_examples:
        scores = closeness_scores(training_dialogues, run.config)
        for example, score in zip(training, scores, strict=True):
            example.closeness = score

    validation = encoder.examples(dialogue for dialogue in dialogues if dialogue.split == "valid")
    # Not the run's seed: every system is validated on the same examples.
    random.Random(0).shuffle(validation)
    return training, validation[: run.config.validation_examples]


def _restore(run: Checkpoint, device: torch.device) -> tuple[ResponseModel, torch.optim.Optimizer]:
    torch.manual_seed(derive_seed(run.config.seed, "weights"))
    model = build_model(run.config, len(run.vocabulary)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), run.config.learning_rate, fused=True)
    if run.step:
        model.load_state_dict(run.weights)
        state: defaultdict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in run.optimizer.items():
            index, name = key.split(".")
            state[int(index)][name] = tensor
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    return model, optimizer


def _validate(
    run: Checkpoint, model: ResponseModel, examples: Sequence[Example], device: torch.device
) -> None:
    """Keep the weights with the lowest perplexity; with no validation set, the latest."""
    if examples:
        score = perplexity(model, examples, run.config.batch_size, device)
        run.validations.append({"step": run.step, "perplexity": score})
    if not examples or run.best_validation() is run.validations[-1]:
        run.best_weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}


def _save(
    run: Checkpoint, model: ResponseModel, optimizer: torch.optim.Optimizer, folder: Path
) -> None:
    run.weights = model.state_dict()
    run.optimizer = {
        f"{index}.{name}": tensor
        for index, state in optimizer.state_dict()["state"].items()
        for name, tensor in state.items()
    }
    save_checkpoint(run, folder)
