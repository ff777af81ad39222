from dataclasses import dataclass, replace

from generation.errors import InputError


@dataclass(frozen=True)
class Config:
    """All that decides a trained system. The defaults are the first paper's."""

    system: str = "cmr+w"
    preset: str = "paper"
    seed: int = 0

    vocabulary_size: int = 30_000
    history_tokens: int = 30
    response_tokens: int = 30
    document_tokens: int = 500

    embedding_width: int = 300
    lexicon_width: int = 512
    encoder_width: int = 512  # a direction
    decoder_width: int = 512
    decoder_embedding_width: int | None = None  # None: share the encoder's embedding
    dropout: float = 0.4
    # Layer normalisation, shortcuts into the memory and scaled attention. Without them
    # a small CMR takes far longer to start using the document.
    reading_aids: bool = False

    batch_size: int = 32
    learning_rate: float = 5e-4
    gradient_clip: float = 5.0
    max_steps: int = 200_000
    validate_every: int = 2_000
    validation_examples: int = 5_000

    top_k: int = 20
    temperature: float = 0.8


PRESETS = {
    "tiny": Config(
        vocabulary_size=2_000,
        document_tokens=80,
        embedding_width=32,
        lexicon_width=64,
        encoder_width=32,
        decoder_width=64,
        dropout=0.0,
        reading_aids=True,
        learning_rate=3e-3,
        max_steps=200,
        validate_every=100,
        validation_examples=256,
    ),
    "small": Config(
        vocabulary_size=8_000,
        document_tokens=160,
        embedding_width=96,
        lexicon_width=96,
        encoder_width=48,
        decoder_width=192,
        dropout=0.1,
        reading_aids=True,
        learning_rate=2e-3,
        max_steps=3_000,
        validate_every=500,
    ),
    "released": Config(lexicon_width=64, encoder_width=64, decoder_embedding_width=128),
    "paper": Config(),
}
DEFAULT_PRESET = "small"


def configure(
    system: str, preset: str = DEFAULT_PRESET, seed: int = 0, max_steps: int | None = None
) -> Config:
    if preset not in PRESETS:
        raise InputError(f'No preset is called "{preset}". Choose from {", ".join(PRESETS)}.')
    base = PRESETS[preset]
    steps = max_steps or base.max_steps
    return replace(base, system=system, preset=preset, seed=seed, max_steps=steps)
