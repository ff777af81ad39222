"""Recognise the role of each column in a table of ratings by its heading."""

import re
from collections.abc import Collection, Iterable, Mapping

from evalsite.formats.errors import InputError
from evalsite.formats.tables import column_name
from evalsite.formats.tables.column_matching import best_column, parse_choice

# Role -> the headings that mean it, best first, without case, spaces or punctuation.
HEADINGS = {
    "item": "item itemid instanceid instance questionid exampleid sampleid dialogueid "
    "conversationid promptid",
    "turn": "turn turnid turnindex turnnumber",
    "rater": "rater raterid judge judgeid annotator annotatorid worker workerid participant "
    "participantid prolificpid evaluator coder",
    "criterion": "criterion criteria aspect dimension",
    "system": "system systemid model modelid modelname systemname",
    "system_a": "systema modela system1 model1",
    "system_b": "systemb modelb system2 model2",
    "rating": "rating score winner preference choice",
    "shown_first": "shownfirst",
    "seconds": "seconds worktimeinseconds",
    "response": "response output reply",
    "response_a": "responsea outputa response1 output1",
    "response_b": "responseb outputb response2 output2",
    "context": "context input prompt history",
    "document": "document snippet",
    "status": "status",
    "interim": "interim",
    "scale_min": "scalemin",
    "scale_max": "scalemax",
    "format_version": "formatversion",
}

Roles = dict[str, str]  # role -> column name


def parse_named_columns(entries: Iterable[str]) -> Roles:
    """Read the user's choices, each of the form ROLE=HEADING."""
    named: Roles = {}
    for entry in entries:
        role, heading = parse_choice(entry, HEADINGS)
        if column_name(named.setdefault(role, heading)) != column_name(heading):
            several = " To read several, add --ratings HEADINGS." if role == "rating" else ""
            raise InputError(f'"{named[role]}" and "{heading}" can\'t both be the {role}.{several}')
    return named


def find_column(heading: str, columns: Collection[str]) -> str | None:
    """Return the column that the user means by a heading, if the table has it."""
    spellings = [column_name(heading)]
    # An MTurk file's columns lose their prefix and number when its rows are unfolded.
    if prefixed := re.fullmatch(r"(?:input|answer)\.(.+)", spellings[0]):
        unprefixed = prefixed[1]
        spellings += [unprefixed, unprefixed.rstrip("0123456789")]
    return best_column(spellings, columns)


def find_roles(columns: Collection[str], named: Mapping[str, str]) -> Roles:
    """Return the column for each role that the table has.

    `named` has the user's own headings, by role, and other roles are found by `HEADINGS`. A role
    whose named column is absent is left out. Naming a `system` column rules out a pairwise table.
    """
    roles = {role: found for role, name in named.items() if (found := find_column(name, columns))}
    free = [column for column in columns if column not in roles.values()]
    for role, headings in HEADINGS.items():
        if role not in named and (found := best_column(headings.split(), free)):
            roles[role] = found
    if "system" in named:
        return without_pair(roles)
    return roles


def without_pair(roles: Roles) -> Roles:
    """Return the roles without `system_a` and `system_b`, for a table that isn't pairwise."""
    return {role: column for role, column in roles.items() if role not in ("system_a", "system_b")}
