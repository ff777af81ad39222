"""Fill so many tenths of the site's one study, as raters of fifty tasks each would have."""

import os
import sys

import django
from django.db import connection, transaction
from django.utils import timezone

TASKS_EACH = 50


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "evalsite.settings"
    django.setup()
    from evalsite import sql
    from evalsite.raters.models import Rater
    from evalsite.studies.models import Assignment, Judgment, Participation, Slot, Study
    from evalsite.tokens import new_token

    study, now = Study.objects.get(), timezone.now()
    end = study.judgments_wanted * int(sys.argv[1]) // 10
    names = [f"past-{end}-{number}" for number in range(end // TASKS_EACH + 1)]
    token = "md5(random()::text)" if connection.vendor == "postgresql" else "hex(randomblob(16))"
    with transaction.atomic():
        sql.insert_rows(Rater, ["external_id"], zip(names), pool=study.pool, created_at=now)
        past = Rater.objects.filter(external_id__startswith=f"past-{end}-").order_by("pk")
        people = (
            (pk, name, new_token(), new_token())
            for pk, name in past.values_list("pk", "external_id")
        )
        done = {"tasks_done": TASKS_EACH, "consented_at": now, "finished_at": now, "seen_at": now}
        sql.insert_rows(
            Participation,
            ["rater_id", "pseudonym", "key", "secret"],
            list(people),
            study=study,
            **done,
        )
        first = study.participations.get(pseudonym=names[0]).pk
        sql.execute(
            "UPDATE studies_slot SET filled = %s, holder_id = %s + position / %s "
            "WHERE NOT filled AND position < %s",
            *(True, first, TASKS_EACH, end),
        )
        sql.execute(
            f"""INSERT INTO studies_assignment
                (participation_id, task_id, item_id, a_first, repeat, token, state, shown_at)
            SELECT holder_id, task_id, item_id, a_first, lap, {token}, 'answered', %s
            FROM studies_slot slot JOIN studies_task task ON task.id = task_id
            WHERE holder_id >= %s ORDER BY slot.id""",
            *(now, first),
        )
        sql.execute(
            """INSERT INTO studies_judgment
                (study_id, assignment_id, slot_id, surplus, seconds, ratings, created_at)
            SELECT slot.study_id, shown.id, slot.id, %s, 20,
                '{"Relevance": 4, "Informativeness": 2}', %s
            FROM studies_assignment shown JOIN studies_slot slot
                ON slot.task_id = shown.task_id AND slot.lap = shown.repeat
            WHERE shown.participation_id >= %s ORDER BY shown.id""",
            *(False, now, first),
        )
        study.participations.update(reserved_until_task=0)  # Those who were at work have left.
    sql.refresh_statistics(Slot, Assignment, Judgment, Participation)


if __name__ == "__main__":
    main()
