"""`python -m generation train|decode`, with no database or broker.

Standard output carries JSON events, one a line, which is how a worker follows a job.
"""

import argparse
import json
import os
import platform
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from generation.catalog import ARCHITECTURES, require_model_libraries
from generation.config import DEFAULT_PRESET, PRESETS, Config, configure
from generation.corpora.formats import read_corpus
from generation.corpora.records import Prompt
from generation.corpora.splits import prepare
from generation.errors import InputError
from generation.files import json_records, parse_json, read_text
from generation.lifetime import when_parent_exits


def emit(event: str, **fields: Any) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def run_training(options: argparse.Namespace) -> None:
    import torch

    from generation.devices import describe_device, pick_device
    from generation.training import train

    if options.config:
        config = Config(**parse_json(read_text(options.config), str(options.config)))
    else:
        config = configure(options.system, options.preset, options.seed, options.max_steps)
    device = pick_device(options.device)
    dialogues = prepare(read_corpus(options.corpus, encoding=options.encoding)).dialogues
    with tqdm(total=config.max_steps, unit="step", disable=None) as bar:

        def on_step(step: int, loss: float) -> None:
            bar.update(step - bar.n)
            emit("step", step=step, loss=round(loss, 4))

        run = train(dialogues, config, options.folder, device, on_step)
    emit(
        "trained",
        config=asdict(config),
        steps=run.step,
        seconds=round(run.seconds, 1),
        validations=run.validations,
        best=run.best_validation(),
        vocabulary=len(run.vocabulary),
        embeddings="random start; no GloVe or CoVe",
        data_sha256=run.data_digest,
        device=describe_device(device),
        versions={"python": platform.python_version(), "torch": str(torch.__version__)},
    )


def run_decoding(options: argparse.Namespace) -> None:
    from generation.checkpoint import load_checkpoint
    from generation.decoding import respond
    from generation.devices import pick_device

    prompts = []
    text = read_text(options.prompts, options.encoding)
    for place, record in json_records(text, str(options.prompts)):
        if "id" not in record or not isinstance(record.get("history"), list):
            raise InputError(f'{place}: a prompt needs an "id" and a "history", a list of turns.')
        document, anchor = (str(record.get(key) or "") for key in ("document", "anchor"))
        history = tuple(map(str, record["history"]))
        prompts.append(Prompt(str(record["id"]), history, document, anchor))
    for replies in respond(load_checkpoint(options.folder), prompts, pick_device(options.device)):
        emit("responses", responses=replies)


def build_parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--folder", type=Path, required=True, help="where the checkpoint lives")
    shared.add_argument("--device", help="default: the GPU if there is one")
    shared.add_argument("--encoding")
    shared.add_argument("--exit-with-parent", action="store_true", help=argparse.SUPPRESS)

    parser = argparse.ArgumentParser(prog="python -m generation")
    commands = parser.add_subparsers(required=True)
    training = commands.add_parser("train", parents=[shared], help="train a system, or resume")
    training.set_defaults(run=run_training)
    training.add_argument("corpus", type=Path)
    training.add_argument("--system", choices=ARCHITECTURES, default="cmr+w")
    training.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET)
    training.add_argument("--max-steps", type=int)
    training.add_argument("--seed", type=int, default=0)
    training.add_argument("--config", type=Path, help=argparse.SUPPRESS)
    decoding = commands.add_parser("decode", parents=[shared], help="answer a file of prompts")
    decoding.set_defaults(run=run_decoding)
    decoding.add_argument("prompts", type=Path)
    return parser


def main() -> None:
    options = build_parser().parse_args()
    if options.exit_with_parent:
        when_parent_exits(lambda: os._exit(1))
    try:
        require_model_libraries()
        options.run(options)
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
