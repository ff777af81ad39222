"""The table of results that are kept, or are being worked out. See `keeping/`."""

from django.db import models, transaction
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from evalsite.studies.models import Participation, Study
from evalsite.tokens import new_token


class KeptResult(models.Model):
    """One run of a piece of work. Any row may be deleted at any time, and no backup has them."""

    work = models.CharField(max_length=64, db_index=True)  # a hash of what was asked for
    ticket = models.CharField(max_length=32, unique=True, default=new_token)
    started_at = models.DateTimeField(auto_now_add=True)
    leased_until = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)
    failure = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)  # of the data that it was made from
    content = models.BinaryField(default=b"")  # compressed

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["work"], condition=Q(finished_at=None), name="one_run_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return self.ticket


@receiver(post_save, sender=Participation)
def _forget_on_erasure(instance: Participation, **_: object) -> None:
    if instance.is_erased:
        _forget_results()


@receiver(post_delete, sender=Study)
def _forget_on_deletion(instance: Study, **_: object) -> None:
    if instance.state != Study.State.DRAFT:
        _forget_results()


def _forget_results() -> None:
    """Leave no trace of what was erased or deleted, in any study or combination of studies.

    Such results would never be shown again, since their fingerprints no longer match. Work that is
    under way loses its row, and so keeps nothing. That goes for any that starts before the commit.
    """

    def delete_all() -> None:
        KeptResult.objects.all().delete()

    delete_all()
    transaction.on_commit(delete_all)
