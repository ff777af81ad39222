from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from evalsite.corpora.store import get_corpus
from evalsite.studies.models import Study
from evalsite.systems import jobs
from evalsite.systems.corpus_import import import_corpus
from evalsite.systems.models import Job, System
from evalsite.systems.planning import Training, plan_generation
from generation.corpora.records import Dialogue, Turn
from generation.corpora.splits import prepare
from generation.errors import InputError
from tests.support.studies import command

pytestmark = pytest.mark.django_db


@pytest.fixture
def corpus():
    dialogues = [Dialogue(str(i), (Turn("a", f"Hi {i}"), Turn("b", "Yo"))) for i in range(30)]
    import_corpus("chat", prepare(dialogues))
    return get_corpus("chat")


def plan(corpus, **training):
    return plan_generation(corpus, ["seq2seq", "human"], 2, Training(**training)).jobs


def lose_worker():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    jobs.keep_jobs_moving()


def test_asking_twice_queues_once(corpus):
    first = plan(corpus, preset="tiny")
    assert [job.kind for job in first] == ["train", "decode"]
    assert plan(corpus) == first


def test_other_settings_need_retrain(corpus):
    plan(corpus, preset="tiny")
    with pytest.raises(InputError, match=r"--preset tiny\. Add --retrain"):
        plan(corpus, preset="small")
    plan(corpus, preset="small", retrain=True)
    assert System.objects.get(name="seq2seq").config["preset"] == "small"
    assert Job.objects.count() == 2


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ("seq2seq,cmr", 'cmr reads documents, and "chat" has none'),
        ("seq2seq,gpt", 'No system is called "gpt"'),
        ("seq2seq", "needs two systems"),
    ],
)
def test_a_bad_request_starts_no_work(corpus, systems, message):
    with pytest.raises(CommandError, match=message):
        command("run_generation", "--corpus=chat", f"--systems={systems}", "--study=new")
    assert (Job.objects.count(), System.objects.count(), Study.objects.count()) == (0, 1, 0)


def test_a_job_is_claimed_once_and_decoding_waits_for_training(corpus):
    training, decoding = plan(corpus)
    claim = jobs.claim_job(training.pk)
    assert jobs.claim_job(training.pk) is None
    assert jobs.claim_job(decoding.pk) is None
    claim.finish()
    assert jobs.claim_job(decoding.pk)


def test_a_worker_that_lost_its_lease_can_change_nothing(corpus):
    job = plan(corpus)[0]
    stale = jobs.claim_job(job.pk)
    lose_worker()
    assert jobs.claim_job(job.pk)
    with pytest.raises(jobs.LeaseLostError):
        stale.renew(done=5)
    stale.fail("too late")
    job.refresh_from_db()
    assert (job.state, job.attempt, job.done) == ("running", 2, 0)


def test_a_job_that_keeps_killing_workers_fails(corpus):
    job = plan(corpus)[0]
    for _ in range(jobs.MAX_WORKERS_LOST):
        assert jobs.claim_job(job.pk)
        lose_worker()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "worker died 3 times" in job.error
