"""Sum up all that a study's results depend on, far more quickly than working them out.

Whatever `from_study.py` reads must be covered here. The texts and metadata are covered by the
study's own row: after launch only an extension or an erasure changes them, and both save the study.
"""

import hashlib
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from django.db import connection

import evalsite
from evalsite import sql
from evalsite.rating.live.tallies import live_notes
from evalsite.studies.models import Study

_LIBRARIES = ("django", "krippendorff", "matplotlib", "numpy", "scipy")
# The mark of the next look moves while raters work, and no result depends on it.
_STUDY_COLUMNS = [
    field.attname for field in Study._meta.concrete_fields if field.name != "next_look_slot"
]
# A judgment's other columns never change.
_JUDGMENT = """id || ':' || CAST(ratings AS text) || coalesce(planned, 0)
    || CASE WHEN surplus THEN 's' ELSE '' END || CASE WHEN by_hand THEN 'h' ELSE '' END
    || CASE WHEN responses IS NULL THEN '' ELSE 'r' END"""


def _digest_of_code() -> str:
    """Hash the source and the templates, which may change without a new version number."""
    package = Path(evalsite.__file__).parent
    templates = package / "templates"  # in a wheel; a checkout has them beside the package
    if not templates.is_dir():
        templates = package.parent / "templates"
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in sorted([*package.rglob("*.py"), *templates.rglob("*.html")]):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()


# This is taken as the code is loaded. Later, an upgrade may have replaced the files.
_CODE = _digest_of_code()


def fingerprint_of(studies: Iterable[Study]) -> str:
    """Return a hash that changes whenever the results of these studies could."""
    digest = hashlib.sha256(_CODE.encode())
    for study in studies:
        for part in _parts(study):
            digest.update(repr(part).encode())
    return digest.hexdigest()


def _parts(study: Study) -> Iterator[object]:
    yield list(Study.objects.filter(pk=study.pk).values_list(*_STUDY_COLUMNS))
    yield _digest_of_rows(_JUDGMENT, "studies_judgment WHERE study_id = %s", study)
    yield sql.all_rows(
        """SELECT person.id, pseudonym, excluded, reason, overruled, tasks_done > 0, external_id
        FROM studies_participation person JOIN raters_rater rater ON rater.id = person.rater_id
        WHERE study_id = %s ORDER BY person.id""",
        study.pk,
    )
    yield study.slots.filter(filled=False).count()
    if study.stop_early:
        yield _digest_of_rows(
            "CAST(id AS text)", "studies_slot WHERE study_id = %s AND withheld", study
        )
    if study.corpus_id:  # The notes name the other studies that make the same comparisons.
        others = Study.objects.filter(corpus=study.corpus_id).exclude(state=Study.State.DRAFT)
        yield study.on_prompts, list(others.order_by("pk").values_list("slug", "revision"))
    if study.live_turns:
        yield live_notes(study)


def _digest_of_rows(text: str, rows: str, study: Study) -> str:
    """Hash an SQL expression over many rows. The database joins them, which Python is slow at."""
    found = f"(SELECT {text} AS line FROM {rows} ORDER BY id) AS found"
    if connection.vendor == "postgresql":
        joined = "encode(sha256(convert_to(string_agg(line, ';'), 'UTF8')), 'hex')"
    else:
        joined = "group_concat(line, ';')"
    ((lines,),) = sql.all_rows(f"SELECT {joined} FROM {found}", study.pk)
    return hashlib.sha256((lines or "").encode()).hexdigest()
