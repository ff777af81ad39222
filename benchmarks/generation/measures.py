"""The measurements. Each is meant for a fresh process, so that its memory is its own."""

import json
import math
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.generation.plain import Plain
from benchmarks.generation.workload import BATCH, VOCABULARY, corpus, settings_of, workload
from benchmarks.peers import peer_python
from generation import runs
from generation.checkpoint import save_checkpoint
from generation.config import Config
from generation.evaluation import perplexity
from generation.examples import Example
from generation.models.pretrained import Cove
from generation.precision import uses_bfloat16
from generation.sampling import sample
from generation.training import Trainer, train

WARM_UP = 2

Figures = dict[str, float]


def _peak_megabytes(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def speed(config: Config, plain: bool, batches: int, device: torch.device) -> Figures:
    """Median seconds to decode a batch, and to train on one."""
    work = workload(config, WARM_UP + batches)
    model, optimizer = work.network(device)
    draws = torch.rand(BATCH, config.response_tokens).to(device)

    def timed(action: Callable[[list[Example]], object]) -> float:
        seconds = []
        for batch in work.batches:
            for module in model.modules():
                if isinstance(module, Cove):
                    module.remembered.clear()
            started = time.perf_counter()
            action(batch)  # each ends by reading a result, which waits for a GPU
            seconds.append(time.perf_counter() - started)
        return median(seconds[WARM_UP:])

    # Decoding goes first: an untrained network never stops early, so both paths take every step.
    model.eval()
    if plain:
        textbook = Plain(model)
        decode, step = timed(lambda b: textbook.decode(b, draws)), timed(textbook.train_step)
    else:
        trainer = Trainer(model, optimizer)
        decode, step = timed(lambda b: sample(model, b, draws, config)), timed(trainer.step)
    tokens = fmean(sum(len(e.response) for e in batch) for batch in work.batches[WARM_UP:])
    return {
        "train_seconds": step,
        "decode_seconds": decode,
        "examples_a_second": BATCH / step,
        "tokens_a_second": tokens / step,
        "megabytes": _peak_megabytes(device),
    }


def arithmetic(config: Config, device: torch.device) -> Figures:
    """A training step's matrix products, and the rate of one large product in the same type."""
    work = workload(replace(config, precision="float32"), 1)
    trainer = Trainer(*work.network(torch.device("cpu")))
    # The counter can't see inside the fused LSTM.
    with torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        trainer.step(work.batches[0])
    size = 2048 if device.type == "cpu" else 8192
    dtype = torch.bfloat16 if uses_bfloat16(config, device) else torch.float32
    matrix, seconds = torch.randn(size, size, dtype=dtype, device=device), []
    for _ in range(10):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return {
        "step_gigaflop": counter.get_total_flops() / 1e9,
        "gigaflop_a_second": 2 * size**3 / median(seconds) / 1e9,
    }


def whole_run(config: Config, steps: int | None, device: torch.device) -> Figures:
    """As users run it, with preparation, validation and a checkpoint; an epoch by default."""
    examples = sum(len(dialogue.reply_positions()) for dialogue in corpus().in_split("train"))
    steps = steps or math.ceil(examples / BATCH)
    with tempfile.TemporaryDirectory() as folder:
        run = train(corpus(), replace(config, max_steps=steps), Path(folder), device)
    return {
        "steps": steps,
        "seconds": run.seconds,
        "examples_a_second": min(examples, steps * BATCH) / run.seconds,
        "vocabulary": len(run.vocabulary),
        "perplexity": run.validations[-1]["perplexity"],
        "megabytes": _peak_megabytes(device),
    }


def full_size_peak(config: Config, steps: int, device: torch.device) -> Figures:
    """`whole_run` with the vocabulary of 30,000, which doc2dial alone doesn't fill."""
    run = workload(config, 0).run
    with tempfile.TemporaryDirectory() as folder:
        save_checkpoint(run, Path(folder))
        short = replace(config, max_steps=steps)
        train(corpus(), short, Path(folder), device)
    return {"megabytes": _peak_megabytes(device)}


def plain_perplexity(config: Config, steps: int, device: torch.device) -> Figures:
    """The plain path on batches drawn wholly at random, from the weights `whole_run` starts at."""
    run = runs.open_run(corpus(), replace(config, precision="float32"), Path("no-checkpoint"))
    examples, (model, _) = runs.training_examples(corpus(), run), runs.restore(run, device)
    textbook, rng = Plain(model), random.Random(0)
    order: list[int] = []
    for _ in range(steps):
        order = order or rng.sample(range(len(examples)), len(examples))
        textbook.train_step([examples[index] for index in order[:BATCH]])
        del order[:BATCH]
    validation = runs.validation_examples(corpus(), run, config)
    return {"perplexity": perplexity(model, validation, device)}


def joeynmt_speed(batches: int, device: torch.device) -> Figures:
    version = torch.__version__.partition("+")[0]
    python = peer_python("joeynmt", "joeynmt==2.3.0", "importlib_metadata", f"torch=={version}")
    config = settings_of("lstm")
    work = workload(config, WARM_UP + batches).batches
    given = {
        "width": config.decoder_width,
        "vocabulary": VOCABULARY,
        "device": str(device),
        "batches": [[(e.history.tolist(), e.response.tolist()) for e in batch] for batch in work],
    }
    script = Path(__file__).with_name("joeynmt_steps.py")
    output = subprocess.check_output([python, "-I", script], input=json.dumps(given).encode())
    tokens = fmean(sum(len(e.response) for e in batch) for batch in work[WARM_UP:])
    return {"tokens_a_second": tokens / median(json.loads(output)[WARM_UP:])}
