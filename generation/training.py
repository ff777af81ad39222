import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from generation import runs
from generation.batches import Batch, collate, schedule
from generation.catalog import ARCHITECTURES
from generation.checkpoint import Checkpoint, save_checkpoint
from generation.config import Config
from generation.corpora.spool import Spool
from generation.errors import InputError
from generation.evaluation import perplexity
from generation.examples import Example
from generation.models.base import ResponseModel
from generation.seeds import derive_seed
from generation.text.vocabulary import PAD

SECONDS_BETWEEN_SAVES = 30

StepCallback = Callable[[Checkpoint, float], None]  # the run so far, the last batch's loss


def train(
    corpus: Spool,
    config: Config,
    folder: Path,
    device: torch.device,
    on_step: StepCallback = lambda run, loss: None,
) -> Checkpoint:
    """Train up to `config.max_steps`, going on from the checkpoint in `folder` if there is one."""
    started = time.monotonic()
    run = runs.open_run(corpus, config, folder)
    if run.step >= config.max_steps or run.stopped_early:
        return run
    started -= run.seconds
    examples = runs.training_examples(corpus, run)
    validation = runs.validation_examples(corpus, run, config)
    model, optimizer = runs.restore(run, device)

    saved_at = time.monotonic()
    for rows in schedule(examples, config, start=run.step):
        # Seeding each step makes a resumed run equal an unbroken one with no RNG state to store.
        torch.manual_seed(derive_seed(config.seed, "step", run.step))
        batch = collate([examples[row] for row in rows], device)
        if "carry" in run.extras:
            opens = torch.tensor([[bool(examples.opens_conversation[row])] for row in rows])
            batch = replace(
                batch, carry=run.extras["carry"].to(device).masked_fill(opens.to(device), 0)
            )
        loss, carry = training_step(model, optimizer, batch, config)
        if carry is not None and ARCHITECTURES[config.system].trains_with_state:
            run.extras["carry"] = carry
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
        on_step(run, loss)
        if run.step == config.max_steps or run.stopped_early:
            break
    return run


def training_step(
    model: ResponseModel, optimizer: torch.optim.Optimizer, batch: Batch, config: Config
) -> tuple[float, Tensor | None]:
    """The loss, and the carry."""
    model.train()
    optimizer.zero_grad()
    features, carry = model.teacher_force(batch)
    loss = weighted_loss(model.losses(features, batch.response), batch)
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(model.parameters(), config.gradient_clip)
    optimizer.step()
    return loss.item(), carry


def weighted_loss(losses: Tensor, batch: Batch) -> Tensor:
    """Loss a token, each example scaled by its closeness over the batch's mean closeness."""
    mean = batch.closeness.mean()
    weights = torch.where(mean > 0, batch.closeness / mean, 1.0)
    return (weights * losses).sum() / (batch.response != PAD).sum()


def _validate(
    run: Checkpoint, model: ResponseModel, examples: Sequence[Example], device: torch.device
) -> None:
    """Keep the weights with the lowest perplexity; with no validation set, the latest."""
    if examples:
        run.validations.append(
            {"step": run.step, "perplexity": perplexity(model, examples, device)}
        )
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
