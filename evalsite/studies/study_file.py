"""Create or update a study from a TOML file, or from the same keys given in code."""

import difflib
import json
from pathlib import Path
from typing import Any

from django.db import transaction

from evalsite.studies.definition import CHANGEABLE_AFTER_LAUNCH, StudyForm
from evalsite.studies.filling import fill_tasks
from evalsite.studies.launch import launch_study
from evalsite.studies.models import Study
from generation.errors import InputError
from generation.files import read_toml

FORMAT_VERSION = 1
KEYS = (*StudyForm.Meta.fields, "pool", "quality_checks")


def read_study_file(path: Path, encoding: str | None = None) -> dict[str, Any]:
    return read_toml(path, encoding, FORMAT_VERSION)


@transaction.atomic
def define_study(
    definition: dict[str, Any], source: str, launch: bool = False, follows: Study | None = None
) -> tuple[Study, list[str]]:
    """Safe to repeat: a draft is brought up to date, and a launched study only checked."""
    definition = _checked_keys(definition, source)
    existing = Study.objects.filter(slug=str(definition.get("slug"))).first()
    if existing and existing.is_imported:
        raise InputError(f'{source}: "{existing}" holds imported ratings. Use a new slug.')
    launched = existing is not None and existing.state != Study.State.DRAFT
    if existing and launched and definition.get("items") == existing.items_at_launch:
        definition["items"] = existing.items  # it may have been extended since
    form = StudyForm(_form_data(definition, existing if launched else None), instance=existing)
    if not form.is_valid():
        problems = (f"{_key(field)}: {errors[0]}" for field, errors in form.errors.items())
        raise InputError(f"{source}: " + " ".join(problems))
    if launched:
        _refuse_frozen_changes(form, source)

    if follows:
        form.instance.follows = follows
    study = form.save()
    warnings = launch_study(study) if launch and not launched else fill_tasks(study)
    if definition.get("quality_checks"):
        warnings.append(
            "This version has no quality checks: none are mixed in, nobody is excluded."
        )
    return study, warnings


def _checked_keys(definition: dict[str, Any], source: str) -> dict[str, Any]:
    checked = {key.lower().replace("-", "_"): value for key, value in definition.items()}
    for key, value in checked.items():
        if key not in KEYS:
            guess = difflib.get_close_matches(key, KEYS, n=1)
            hint = f'Did you mean "{guess[0]}"?' if guess else f"The keys are: {', '.join(KEYS)}."
            raise InputError(f'{source}: unknown key "{key}". {hint}')
        if key == "quality_checks" and not isinstance(value, bool):
            raise InputError(f"{source}: quality_checks: Write true or false, without quotes.")
        if key not in ("pairs", "criteria") and isinstance(value, list | dict):
            raise InputError(f"{source}: {key}: Give a single value.")
    return checked


def _form_data(definition: dict[str, Any], launched: Study | None) -> dict[str, Any]:
    """A key that is left out takes its default or, once launched, stays as it is."""
    blank = StudyForm(instance=launched)
    data = {name: blank[name].initial for name in blank.fields} | definition
    if isinstance(data["normalise"], bool):
        data["normalise"] = "always" if data["normalise"] else "never"
    return data | {
        "pool_name": data.get("pool", data["pool_name"]),
        "criteria": json.dumps(data["criteria"], default=str),
        "design": str(data["design"]).lower(),
        "normalise": str(data["normalise"]).lower(),
    }


def _refuse_frozen_changes(form: StudyForm, source: str) -> None:
    # Not form.changed_data, which compares values before they are cleaned.
    cleaned = form.cleaned_data | {"corpus": form.cleaned_data["corpus"].name}
    changed = [
        _key(field)
        for field, value in cleaned.items()
        if field not in CHANGEABLE_AFTER_LAUNCH and value != form.initial[field]
    ]
    if changed:
        raise InputError(
            f'{source}: "{form.instance}" has been launched, which froze {", ".join(changed)}. '
            "Use a new slug."
        )


def _key(field: str) -> str:
    return "pool" if field == "pool_name" else field
