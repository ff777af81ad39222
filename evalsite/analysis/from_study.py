"""A study's judgments as a dataset."""

from typing import Any

from evalsite.analysis.dataset import Dataset
from evalsite.corpora.store import BATCH_SIZE
from evalsite.stats.ratings import Rating, Scale
from evalsite.studies.assignment import is_collecting
from evalsite.studies.models import Study


def load_study(study: Study) -> Dataset:
    dataset = Dataset(
        name=study.slug,
        design="pairwise" if study.design == Study.Design.PAIRWISE else "absolute",
        scale=Scale(study.scale_min, study.scale_max),
        rows=[],
        notes=list(study.disclosures),
        # Asked first, or a last judgment arriving meanwhile could leave a verdict on the others.
        interim=is_collecting(study),
    )
    # Judgments are read before what they point to, so none can point to something unread.
    judgments = study.judgments.order_by("pk").values_list(
        "assignment__task",
        "assignment__participation",
        "assignment__a_first",
        "seconds",
        "ratings",
        "surplus",
    )
    found = list(judgments.iterator(BATCH_SIZE))
    raters = _add_raters(study, dataset)
    columns = ("pk", "item__key", "system_a", "system_b", "response_a", "response_b")
    tasks = {task[0]: task[1:] for task in study.tasks.values_list(*columns).iterator(BATCH_SIZE)}
    position = {criterion["name"]: index for index, criterion in enumerate(study.criteria)}

    for task, participation, a_first, seconds, ratings, surplus in found:
        item, a, b, *responses = tasks[task]
        rater = raters[participation]
        (dataset.surplus if surplus else dataset.rows).extend(
            Rating(item, rater, criterion, a, b, ratings[criterion], a_first, seconds, *responses)
            for criterion in sorted(ratings, key=position.__getitem__)
        )
    for key, snippet, turns in study.shown_items.values_list("key", "snippet", "turns"):
        dataset.contexts[key] = "\n".join(map(_line, turns))
        dataset.documents[key] = snippet
    return dataset


def _add_raters(study: Study, dataset: Dataset) -> dict[int, str]:
    pseudonyms = {}
    rows = study.participations.values_list("pk", "pseudonym", "rater__external_id", "excluded")
    for pk, pseudonym, external_id, excluded in rows:
        pseudonyms[pk], dataset.rater_ids[pseudonym] = pseudonym, external_id
        if excluded:
            dataset.excluded.add(pseudonym)
    return pseudonyms


def _line(turn: dict[str, Any]) -> str:
    return f"Speaker {turn['speaker']}: {turn['text']}" if turn["speaker"] else str(turn["text"])
