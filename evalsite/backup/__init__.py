"""A whole site in one zip file, which any database and any later Evalsite can take in.

    manifest.json            the format's version, the migrations applied, each table's size
    tables/APP.MODEL.jsonl   the field names, then a row on each line
    models/KEY/...           checkpoints

Rows are restored into the schema that they were taken from, and then migrated like any others.
"""

from django.apps.registry import Apps
from django.db.models import Model

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

# Sign-ins, and throttles, whose keys come from addresses.
_PASSING = ("sessions.session", "access.tally")


def kept_models(apps: Apps) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {m._meta.label_lower: m for m in models if m._meta.label_lower not in _PASSING}
