"""Store what raters see around the responses, keeping only one copy of each whole document."""

from collections.abc import Iterable
from typing import Any

from evalsite.corpora.store import paged
from evalsite.studies.models import Study, StudyDocument
from evalsite.studies.tasks.context import Context
from evalsite.writes import bulk
from generation.data.spool import document_digest


class SceneWriter:
    """Turns contexts into the fields of a `Scene`, once their documents have been stored."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._documents = {
            document_digest(row.text): row.pk for row in paged(study.documents.all())
        }

    def store_documents(self, contexts: Iterable[Context]) -> None:
        """Store those of the contexts' documents that the study lacks."""
        texts = dict.fromkeys(context.document for context in contexts if context.document)
        new = {
            digest: StudyDocument(study=self._study, text=text)
            for text in texts
            if (digest := document_digest(text)) not in self._documents
        }
        bulk.insert(new.values())
        self._documents |= {digest: row.pk for digest, row in new.items()}

    def fields(self, context: Context) -> dict[str, Any]:
        """Return the columns of a `Scene`, for a context whose document has been stored."""
        return {
            "heading": context.heading,
            "snippet": context.snippet,
            "note": context.note,
            "turns": list(context.turns),
            "earlier": list(context.earlier),
            "earlier_turns": len(context.earlier),
            "next_speaker": context.next_speaker,
            "document_id": self._documents.get(document_digest(context.document)),
        }
