"""With a real Celery worker on the embedded broker."""

import re
import signal

import pytest

from generation.catalog import ARCHITECTURES
from tests.support.site import wait_until

RUN = ["run_generation", "--corpus=towns", "--preset=tiny"]


def test_a_second_run_repeats_nothing_and_more_items_add_only_those(site):
    site.import_sample()
    run = [*RUN, "--systems=cmr+w,seq2seq,human", "--max-steps=5", "--study=trial"]
    first = site.run(*run, "--items=6")
    assert "train cmr+w: 100%" in first.stderr
    assert "12 tasks" in first.stdout
    responses = site.rows("export_outputs", "towns", "--systems=cmr+w,seq2seq")
    assert len(responses) == 12
    assert len({row["item"] for row in responses}) == 6

    again = site.json(*run, "--items=6")
    assert (again["jobs"], again["tasks"]) == ([], 12)
    more = site.json(*run, "--items=9")
    assert (more["jobs"], more["tasks"]) == (["decode cmr+w", "decode seq2seq"], 18)
    assert site.rows("export_outputs", "towns", "--systems=cmr+w,seq2seq")[:12] == responses
    assert site.query("select count(*) from studies_task") == [(18,)]


@pytest.mark.once
def test_the_command_ends_when_its_worker_is_killed(site):
    site.import_sample()
    command = site.start(*RUN, "--systems=seq2seq", "--max-steps=100000")
    (training,) = wait_until(site.generating)
    training.parent().kill()
    assert command.wait(30) == 1
    assert "The worker stopped" in command.log.read_text()


def test_ctrl_c_hands_the_job_back(site):
    site.import_sample()
    command = site.start(*RUN, "--systems=seq2seq", "--max-steps=100000")
    wait_until(site.generating)
    command.send_signal(signal.SIGINT)
    assert command.wait(30) == 130
    assert not site.generating()
    assert site.query("select distinct state from systems_job") == [("queued",)]


@pytest.mark.once
def test_more_steps_go_on_from_the_checkpoint_and_a_failure_names_its_cause(site):
    site.import_sample()
    site.serve()  # whose worker takes the jobs
    run = [*RUN, "--systems=seq2seq", "--items=2"]
    site.run(*run, "--max-steps=2")
    (system,) = site.json(*run, "--max-steps=4")["systems"]
    assert [entry["step"] for entry in system["record"]["validations"]] == [2, 4]

    next(site.home.glob("models/*/checkpoint.safetensors")).write_bytes(b"damaged")
    failure = site.run(*run, "--items=3", ok=False).stderr
    assert re.search("decode seq2seq failed: .*the checkpoint can't be read", failure)


@pytest.mark.once
def test_all_twelve_systems_train_decode_and_fill_a_study(site):
    site.import_sample(30)
    systems = ",".join(ARCHITECTURES)
    result = site.json(*RUN, f"--systems={systems}", "--max-steps=2", "--items=2", "--study=all")
    assert result["tasks"] == 2 * 11
    assert [system["responses"] for system in result["systems"]] == [2] * 12
    assert sum(job.startswith("train") for job in result["jobs"]) == 11
    assert len(site.json("score", "--corpus=towns")) == 13
