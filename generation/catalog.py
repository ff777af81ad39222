"""The systems that can be trained, described without loading torch."""

import importlib.util
from dataclasses import dataclass

from generation.errors import InputError


@dataclass(frozen=True)
class Architecture:
    network: str  # "module:class" under generation.models
    reads_document: bool = False
    weights_examples: bool = False


ARCHITECTURES = {
    "seq2seq": Architecture("seq2seq:Seq2Seq"),
    "cmr": Architecture("cmr:Cmr", reads_document=True),
    "cmr+w": Architecture("cmr:Cmr", reads_document=True, weights_examples=True),
}


def require_model_libraries() -> None:
    if not all(importlib.util.find_spec(name) for name in ("torch", "safetensors")):
        raise InputError(
            "Training and decoding need torch and safetensors, which come with Evalsite's "
            '"models" extra. In its source folder, run: pip install ".[models]"'
        )
