"""What makes a valid study. Study files and the admin both pass through this form."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from evalsite.corpora.models import Corpus
from evalsite.raters.models import Pool
from evalsite.studies.models import Study
from evalsite.systems.outputs import systems_by_name
from generation.catalog import ARCHITECTURES

MAX_CRITERIA = 10

# Launch freezes everything else.
CHANGEABLE_AFTER_LAUNCH = ("tasks_per_rater", "lease_minutes")


class PairsField(forms.Field):
    """A list of two-name lists or, in a text box, a line for each: `cmr+w vs human`."""

    widget = forms.Textarea(attrs={"rows": 4, "placeholder": "cmr+w vs seq2seq\ncmr+w vs human"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(" vs ".join, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[list[str]]:
        if isinstance(value, str):
            lines = filter(str.strip, value.splitlines())
            value = [re.split(r"\s+vs\.?\s+", line, flags=re.IGNORECASE) for line in lines]
        if not isinstance(value or [], list) or not all(map(_is_pair, value or [])):
            raise ValidationError(
                'Each pair needs two system names: [["a", "b"]] in a file, "a vs b" in the admin.'
            )
        return [[name.strip() for name in pair] for pair in value or []]


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(v, str) for v in value)


class StudyForm(forms.ModelForm[Study]):
    corpus = forms.ModelChoiceField(
        Corpus.objects.order_by("name"),
        to_field_name="name",
        error_messages={"invalid_choice": 'No corpus is called "%(value)s".'},
    )
    design = forms.ChoiceField(choices=[("pairwise", "pairwise")], initial="pairwise")
    pairs = PairsField(help_text="One a line, as: cmr+w vs human")
    pool_name = forms.SlugField(
        label="Rater pool",
        max_length=100,
        required=False,
        help_text="Studies that name the same pool share rater ids. Leave empty for a new pool.",
    )

    class Meta:
        model = Study
        fields = [
            "slug",
            "corpus",
            "design",
            "pairs",
            "items",
            "judgments_per_task",
            "tasks_per_rater",
            "lease_minutes",
            "seed",
            "normalise",
            "title",
            "instructions",
            "consent",
            "criteria",
            "completion_code",
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and self.instance.corpus:
            self.initial.update(corpus=self.instance.corpus.name, pool_name=self.instance.pool.name)

    def clean_criteria(self) -> list[dict[str, str]]:
        criteria = self.cleaned_data["criteria"]
        if not isinstance(criteria, list) or not all(map(_is_criterion, criteria)):
            raise ValidationError("Each criterion needs a name and a statement, and may have help.")
        if len(criteria) > MAX_CRITERIA:
            raise ValidationError(f"A study may have at most {MAX_CRITERIA} criteria.")
        if len({entry["name"].strip().casefold() for entry in criteria}) < len(criteria):
            raise ValidationError("Two criteria have the same name.")
        return [
            {key: entry.get(key, "").strip() for key in ("name", "statement", "help")}
            for entry in criteria
        ]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name in data.keys() & {"instructions", "consent"}:
            data[name] = data[name].replace("\r\n", "\n")  # as browsers send it
        if "corpus" in data and "pairs" in data:
            try:
                data["pairs"] = _checked_pairs(data["corpus"], data["pairs"])
            except ValidationError as error:
                self.add_error("pairs", error)
        super().clean()
        return data

    def save(self, commit: bool = True) -> Study:
        if self.instance.state == Study.State.DRAFT:
            name = self.cleaned_data.get("pool_name") or self.instance.slug
            self.instance.pool = Pool.objects.get_or_create(name=name)[0]
        return super().save(commit)


def _is_criterion(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and entry.keys() <= {"name", "statement", "help"}
        and all(isinstance(value, str) for value in entry.values())
        and all(entry.get(key, "").strip() for key in ("name", "statement"))
    )


def _checked_pairs(corpus: Corpus, pairs: list[list[str]]) -> list[list[str]]:
    """With each name spelt as the corpus has it. A system that can be trained needn't exist yet."""
    names = {name: name for name in ARCHITECTURES}
    names |= {key: system.name for key, system in systems_by_name(corpus).items()}
    checked: dict[frozenset[str], list[str]] = {}
    for pair in pairs:
        for name in pair:
            if name.casefold() not in names:
                choices = ", ".join(names.values())
                raise ValidationError(f'No system is called "{name}". Choose from: {choices}.')
        a, b = (names[name.casefold()] for name in pair)
        if a == b:
            raise ValidationError(f"{a} is paired with itself.")
        if frozenset((a, b)) in checked:
            raise ValidationError(f"{a} and {b} are paired twice. Sides are swapped for you.")
        checked[frozenset((a, b))] = [a, b]
    return list(checked.values())
