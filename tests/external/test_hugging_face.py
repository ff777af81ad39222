import json
import os
import re
import subprocess
import sys

import pytest
import torch

from generation.corpora.records import Prompt
from generation.errors import InputError
from generation.external.config import ExternalConfig
from generation.external.hugging_face import HuggingFaceModel
from tests.support.language_models import tiny_model
from tests.support.site import ROOT

PROMPTS = [Prompt(str(n), tuple(f"w{n} w{i}" for i in range(n + 1)), "w7 " * n) for n in range(5)]
NO_SYSTEM_ROLE = (
    "{% for m in messages %}{% if m.role == 'system' %}"
    "{{ raise_exception('no') }}{% endif %}{{ m.content }} {% endfor %}"
)


def replies(folder, prompts=PROMPTS, **settings):
    config = ExternalConfig(f"hf:{folder}", **{"max_new_tokens": 8} | settings)
    found = HuggingFaceModel(config, torch.device("cpu")).replies(prompts)
    return {key: reply for batch in found for key, reply in batch.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize("temperature", [None, 3.0])
def test_a_reply_is_the_same_in_any_batch_and_only_sampling_follows_the_seed(folder, temperature):
    together = replies(folder, temperature=temperature)
    assert together == replies(folder, temperature=temperature, batch_size=1)
    assert (together == replies(folder, temperature=temperature, seed=1)) == (temperature is None)
    assert "cut_off" in {reply.flaw for reply in together.values()}
    assert together["0"].revision.startswith("sha256:")


@pytest.mark.parametrize("template", [None, NO_SYSTEM_ROLE])
def test_the_prompt_reaches_a_model_whatever_its_template(tmp_path, template):
    model = HuggingFaceModel(
        ExternalConfig(f"hf:{tiny_model(tmp_path, template)}", "w9 {document}"), torch.device("cpu")
    )
    read = model.tokenizer.decode(model._fitted(Prompt("p", ("w1",), "w2")))
    assert re.findall(r"w\d", read) == ["w9", "w2", "w1"]


def test_what_overflows_the_window_is_dropped_or_named(folder):
    long = [Prompt("fits", ("w1 " * 300, "w2", "w3"), "w4 " * 900), Prompt("no", ("w1 " * 500,))]
    found = replies(folder, long)
    assert (found["fits"].failure, "window" in found["no"].failure) == ("", True)


def test_a_models_own_code_is_never_run(tmp_path):
    settings = json.loads((tiny_model(tmp_path) / "config.json").read_text())
    own_code = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(settings | own_code))
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="custom code"):
        replies(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.once
def test_the_api_example_in_the_docs_runs(site):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    tiny_model(site.folder / "out/checkpoint-500")
    site.write("outputs.csv", "item,context,system,response\n1,w1,baseline,Yes\n2,w2,baseline,No\n")
    site.add_admin()
    env = {
        "EVALSITE_TOKEN": site.run("create_token", "admin").stdout.strip(),
        "EVALSITE_URL": site.serve(),
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", example], cwd=site.folder, env=os.environ | env, text=True
    )
    assert f"{env['EVALSITE_URL']}/join/" in printed
    assert "0 of 8 judgments" in printed
    assert site.query("select state, task_count from studies_study") == [("open", 2)]
