"""Appraise's rankings, as XML. A ranking becomes a vote on each pair of its systems."""

import re
from collections.abc import Iterator
from itertools import combinations
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from evalsite.analysis.ratings_files.sheet import LEFT_OUT, Sheet
from evalsite.formats.errors import InputError
from evalsite.formats.tables import Row, Table, TableFile

NAME = "Appraise rankings"
MOST_SYSTEMS_RANKED = 100

_OPENS_XML = re.compile(r"\s*<(?:\?xml|appraise-results)")
_COLUMNS = ("segment", "user", "languages", "system_a", "system_b", "winner")


def read_file(file: TableFile) -> Sheet | None:
    if not _OPENS_XML.match(file.text.start):
        return None
    try:
        root = ElementTree.fromstring(file.text.whole().strip())
    except ElementTree.ParseError as error:
        raise InputError(f"{file.name}: not valid XML ({error}).") from error
    except DefusedXmlException as error:
        raise InputError(f"{file.name}: XML that declares entities isn't read.") from error
    rankings = [
        (_languages(task), ranking)
        for task in root.iter()
        for ranking in task.findall("ranking-item")
    ]
    if not rankings:
        raise InputError(f"{file.name}: is XML, but has no ranking-item as Appraise's rankings do.")
    rows = (
        row
        for number, (languages, ranking) in enumerate(rankings, 1)
        for row in _votes(ranking, languages, f"{file.name}, ranking {number}")
    )
    roles = {"item": "segment", "rater": "user"}
    if len({languages for languages, _ in rankings}) > 1:
        roles["criterion"] = "languages"
    return Sheet(
        NAME,
        Table({column: column for column in _COLUMNS}, rows),
        roles,
        bookkeeping=["languages"],
        remarks=["Each ranking was read as a vote on every pair of its systems. Rank 1 is best."],
    )


def _languages(task: Element) -> str:
    return "-".join(filter(None, [task.get("source-language"), task.get("target-language")]))


def _votes(ranking: Element, languages: str, place: str) -> Iterator[Row]:
    segment = ranking.get("src-id") or ranking.get("id", "")
    shared = {
        "segment": f"{languages}:{segment}" if languages and segment else segment,
        "user": ranking.get("user", ""),
        "languages": languages,
    }
    ranks = _ranks(ranking, place)
    if ranking.get("skipped", "").lower() == "true" or min(ranks.values(), default=0) < 1:
        yield Row(place, shared | {"winner": "skipped", LEFT_OUT: "ratings in skipped tasks"})
        return
    for a, b in combinations(sorted(ranks), 2):
        winner = "model_a" if ranks[a] < ranks[b] else "model_b"
        pair = {"system_a": a, "system_b": b, "winner": "tie" if ranks[a] == ranks[b] else winner}
        yield Row(place, shared | pair)


def _ranks(ranking: Element, place: str) -> dict[str, int]:
    """Return each system's rank. Systems that gave the same output share an element."""
    ranks: dict[str, int] = {}
    for output in ranking.findall("translation"):
        rank = output.get("rank", "").strip()
        systems = output.get("system", "").replace(",", " ").split()
        if not systems or not re.fullmatch(r"-?\d{1,9}", rank):
            raise InputError(f"{place}: each translation needs a system and a whole-number rank.")
        for system in systems:
            if ranks.setdefault(system, int(rank)) != int(rank):
                raise InputError(f'{place}: "{system[:60]}" has two ranks.')
    if len(ranks) > MOST_SYSTEMS_RANKED:
        raise InputError(f"{place}: ranks over {MOST_SYSTEMS_RANKED} systems.")
    return ranks
