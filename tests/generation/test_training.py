import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from generation import training
from generation.catalog import ARCHITECTURES
from generation.checkpoint import FILE_NAME, load_checkpoint
from generation.config import configure
from generation.corpora import jsonl, sample
from generation.corpora.records import Dialogue, Prompt, Turn
from generation.corpora.splits import prepare
from generation.decoding import respond
from generation.errors import InputError
from generation.examples import Encoder, closeness_scores
from generation.text.vocabulary import EOS
from generation.training import train

CPU = torch.device("cpu")
CORPUS = prepare(sample.generate(50)).dialogues
PROMPTS = [d.prompt(1, d.id) for d in CORPUS[:8]]


def replies(run, prompts=PROMPTS, device=CPU):
    return {key: text for batch in respond(run, prompts, device) for key, text in batch.items()}


class InterruptedRunError(Exception):
    pass


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, monkeypatch):
    config = replace(configure("cmr+w", "tiny", max_steps=12), dropout=0.2, validate_every=4)
    unbroken = train(CORPUS, config, tmp_path / "unbroken", CPU)

    def interrupt(step, loss):
        if step == 7:
            raise InterruptedRunError

    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(InterruptedRunError):
        train(CORPUS, config, tmp_path / "broken", CPU, interrupt)
    steps = []
    resumed = train(CORPUS, config, tmp_path / "broken", CPU, lambda step, _: steps.append(step))

    assert steps == [8, 9, 10, 11, 12]
    assert resumed.validations == unbroken.validations
    torch.testing.assert_close(resumed.weights, unbroken.weights, rtol=0, atol=0)
    assert replies(load_checkpoint(tmp_path / "broken")) == replies(unbroken)


def test_a_checkpoint_refuses_other_settings_other_data_and_damage(tmp_path):
    config = configure("seq2seq", "tiny", max_steps=1)
    train(CORPUS, config, tmp_path, CPU)
    for corpus, changed in ((CORPUS, replace(config, seed=1)), (CORPUS[:30], config)):
        with pytest.raises(InputError, match="other settings or data"):
            train(corpus, changed, tmp_path, CPU)
    (tmp_path / FILE_NAME).write_bytes(b"cut short")
    with pytest.raises(InputError, match="can't be read"):
        load_checkpoint(tmp_path)


def test_the_vocabulary_sees_the_training_split_only(tmp_path):
    turns = (Turn("a", "heldout"), Turn("b", "heldout"))
    extra = [Dialogue(split, turns, "heldout", split) for split in ("valid", "test")]
    run = train(CORPUS + extra, configure("seq2seq", "tiny", max_steps=1), tmp_path, CPU)
    assert "festival" in run.vocabulary.tokens
    assert "heldout" not in run.vocabulary.tokens


def test_training_and_decoding_prepare_an_example_alike(tmp_path):
    run = train(CORPUS, configure("cmr", "tiny", max_steps=1), tmp_path, CPU)
    encoder, dialogue = Encoder(run.vocabulary, run.config), CORPUS[0]
    examples = encoder.examples([dialogue])
    for position, example in zip(dialogue.reply_positions(), examples, strict=True):
        decoded = encoder.prompt(dialogue.prompt(position, ""))
        assert decoded.history.tolist() == example.history.tolist()
        assert decoded.document.tolist() == example.document.tolist()
        assert example.response[-1] == EOS
    assert len(examples[-1].history) == run.config.history_tokens


def test_closeness_lines_up_with_the_examples():
    def about(document, *texts):
        return Dialogue("d", tuple(Turn("", text) for text in ("hi", *texts)), document)

    dialogues = [about("red fox", "lol", "fox"), about("owl", "owl", "fox"), about("red fox", "no")]
    scores = closeness_scores(dialogues, configure("cmr+w"))
    assert [score > 0 for score in scores] == [False, True, True, False, False]


def test_weighting_and_seed_each_change_the_run(tmp_path):
    plain, weighted, reseeded = (
        train(CORPUS, configure(system, "tiny", seed, 2), tmp_path / f"{system}{seed}", CPU)
        for system, seed in (("cmr", 0), ("cmr+w", 0), ("cmr", 1))
    )
    assert plain.validations != weighted.validations
    assert plain.validations != reseeded.validations
    assert replies(plain, PROMPTS[::-1]) == replies(plain) != replies(reseeded)
    assert replies(plain, [Prompt("nothing to read", ())])["nothing to read"]


def test_the_package_trains_and_decodes_alone(tmp_path):
    (tmp_path / "corpus.jsonl").write_text("".join(map(jsonl.as_line, CORPUS)))
    (tmp_path / "prompts.jsonl").write_text('{"id": "p", "history": ["Is there a museum?"]}')

    def last_event(arguments):
        command = [sys.executable, "-m", "generation", *arguments.split(), "--folder=run"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path).splitlines()[-1])

    assert last_event("train corpus.jsonl --preset tiny --max-steps 2")["steps"] == 2
    assert last_event("decode prompts.jsonl")["responses"]["p"]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("system", ARCHITECTURES)
def test_a_run_moves_between_gpu_and_cpu(tmp_path, system):
    gpu = torch.device("cuda")
    for steps, device in ((10, gpu), (20, CPU), (30, gpu)):
        run = train(CORPUS, configure(system, "tiny", max_steps=steps), tmp_path, device)
    assert run.validations[-1]["perplexity"] < run.validations[0]["perplexity"]
    assert all(replies(run, device=gpu).values())
    assert all(replies(load_checkpoint(tmp_path)).values())
