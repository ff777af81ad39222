"""Which systems have answered which items."""

from collections.abc import Sequence

from django.db.models import Count, QuerySet

from evalsite.corpora.models import Corpus, Item
from evalsite.systems.models import Response, System


def answering_systems(corpus: Corpus) -> list[System]:
    counted = corpus.systems.annotate(answers=Count("responses"))
    return list(counted.filter(answers__gt=0).order_by("name"))


def shared_items(systems: Sequence[System]) -> QuerySet[Item]:
    by_item = Response.objects.filter(system__in=systems).values("item").annotate(n=Count("pk"))
    return Item.objects.filter(pk__in=by_item.filter(n=len(systems)).values("item")).order_by(
        "rank"
    )
