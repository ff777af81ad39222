from typing import Any

from django.db import migrations
from django.db.models import F


def as_they_were(apps: Any, _: Any) -> None:
    """A study from before the checks and the filter had neither."""
    apps.get_model("studies", "Study").objects.update(
        quality_checks=False, filter_offensive=False, quota_at_launch=F("judgments_per_task")
    )
    people = apps.get_model("studies", "Participation").objects
    people.filter(excluded=True).update(reason="staff")
    people.filter(tasks_done__gte=F("study__tasks_per_rater")).update(finished_at=F("consented_at"))

    slots = apps.get_model("studies", "Slot").objects
    laps: dict[int, int] = {}
    by_lap: dict[int, list[int]] = {}
    for pk, task in slots.order_by("position").values_list("pk", "task").iterator():
        laps[task] = laps.get(task, -1) + 1
        by_lap.setdefault(laps[task], []).append(pk)
    for lap, ids in by_lap.items():
        for start in range(0, len(ids) if lap else 0, 900):
            slots.filter(pk__in=ids[start : start + 900]).update(lap=lap)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_crowd_studies")]
    operations = [migrations.RunPython(as_they_were, migrations.RunPython.noop)]
