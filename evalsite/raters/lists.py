"""Invite or block raters whom staff name by their ids, even before those raters arrive."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import QuerySet

from evalsite.formats.errors import InputError
from evalsite.raters.identity import is_usable_id
from evalsite.raters.models import MAX_ID_LENGTH, Pool, Rater
from evalsite.tokens import new_token

MAX_IDS = 10_000

_ADDRESS_OR_PROLIFIC_ID = re.compile(r"\S+@\S+|[0-9a-f]{24}")


def parse_ids(text: str) -> list[str]:
    """Return the distinct ids in a text that has one on each line.

    A name such as "Smith, Jane" stays whole. A line is split only if it is plainly a list: of
    e-mail addresses, or of Prolific's ids.
    """
    entries: list[str] = []
    for line in text.splitlines():
        pieces = [piece.strip() for piece in re.split(r"[\t,;]", line) if piece.strip()]
        is_list = all(map(_ADDRESS_OR_PROLIFIC_ID.fullmatch, pieces))
        entries += pieces if is_list else [line.strip()]
    ids = list(dict.fromkeys(entry for entry in entries if entry))
    if not 0 < len(ids) <= MAX_IDS:
        raise InputError(f"Give from 1 to {MAX_IDS:,} ids, one on each line.")
    for entry in ids:
        if not is_usable_id(entry):
            raise InputError(
                f"\"{entry[:120]}\" can't be a rater's id. An id has at most {MAX_ID_LENGTH} "
                "printable characters, and doesn't look like a formula or like {id}."
            )
    return ids


def invite(pool: Pool, ids: list[str]) -> None:
    """Give each of these raters an invitation link. A rater who already has one keeps it."""
    with _listed_raters(pool, ids) as raters:
        uninvited = raters.filter(invitation=None).select_for_update(no_key=True)
        tokens = [(new_token(), pk) for pk in uninvited.values_list("pk", flat=True)]
        with connection.cursor() as cursor:
            cursor.executemany("UPDATE raters_rater SET invitation = %s WHERE id = %s", tokens)


def set_blocked(pool: Pool, ids: list[str], blocked: bool) -> None:
    with _listed_raters(pool, ids) as raters:
        raters.update(blocked=blocked)


@contextmanager
def _listed_raters(pool: Pool, ids: list[str]) -> Iterator[QuerySet[Rater]]:
    """Select these raters in one transaction, in which those who are new to the pool are made.

    It has few statements, so it is short even for the longest list.
    """
    with transaction.atomic():
        raters = pool.raters.filter(external_id__in=ids)
        known = set(raters.values_list("external_id", flat=True))
        new = [Rater(pool=pool, external_id=name) for name in ids if name not in known]
        Rater.objects.bulk_create(new, ignore_conflicts=True)  # One may be joining just now.
        yield raters
