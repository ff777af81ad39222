"""Discard the responses that a change of settings has made stale, or a whole system."""

from evalsite.systems.models import Job, System
from evalsite.writes import bulk


def forget_responses(system: System) -> None:
    """Discard all of a system's responses and failures, and its decoding jobs."""
    system.jobs.filter(kind=Job.Kind.DECODE).delete()
    bulk.delete(system.responses.all())
    bulk.delete(system.failures.all())


def forget_system(system: System) -> None:
    """Delete a system and its variants, with all that they have in the database."""
    for each in (*system.variants.all(), system):
        forget_responses(each)
    System.objects.filter(pk=system.pk).delete()


def forget_cut_off_responses(system: System) -> None:
    """Discard the replies that the token limit cut short, to be asked again under a higher one.

    A decoding job that is queued or running is deleted too, since it has the old limit.
    """
    system.jobs.filter(kind=Job.Kind.DECODE, state__in=Job.ACTIVE).delete()
    bulk.delete(system.responses.filter(flaw="cut_off"))
    bulk.delete(system.failures.filter(begun__flaw="cut_off"))
