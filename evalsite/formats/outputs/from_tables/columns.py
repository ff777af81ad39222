"""Settle what each column of a table is, from its heading and from what the user says."""

from dataclasses import dataclass, field

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.from_tables import headings, system_column
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.from_tables.wide import find_systems
from evalsite.formats.outputs.messages import roles_in
from evalsite.formats.outputs.options import ROLES
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables import column_name
from evalsite.formats.tables.column_matching import match_role

_ANSWER = "answer"  # a column of this name holds the right answer as often as a system's
_RESPONSE_HEADINGS = {"response", *headings.ALIASES["response"], *headings.FALLBACKS["response"]}
_CONVERSATION_HEADINGS = {"conversation", *headings.ALIASES["conversation"], *headings.CHATS}


@dataclass
class Columns:
    """What each column of a table has been taken for."""

    headings: dict[str, str]  # the heading of each column
    roles: dict[str, str] = field(default_factory=dict)  # the column for each role
    repeated_prompt: str = ""  # a column that must only repeat one of the context's turns
    sides: list[tuple[str, str]] = field(default_factory=list)  # such as (model_a, response_a)
    systems: dict[str, str] = field(default_factory=dict)  # a system's name, by its own column
    metadata: dict[str, str] = field(default_factory=dict)  # the name to store, by column

    def unused(self) -> list[str]:
        """List the columns that haven't been taken for anything yet."""
        paired = [column for side in self.sides for column in side]
        used = {*self.roles.values(), *paired, *self.systems, *self.metadata, self.repeated_prompt}
        return [column for column in self.headings if column not in used]

    def role_of_each(self) -> dict[str, str]:
        """Return the role of each column that has one, by column."""
        roles = dict.fromkeys(self.metadata, "metadata") | dict.fromkeys(self.systems, "system")
        for name, text in self.sides:
            roles |= {name: "system", text: "response"}
        return roles | {column: role for role, column in self.roles.items()}

    def describe(self) -> str:
        """Say which columns were taken for what, for the summary of an import."""
        parts = [f'{role} from "{self.headings[column]}"' for role, column in self.roles.items()]
        parts += [
            f'responses of "{self.headings[name]}" from "{self.headings[text]}"'
            for name, text in self.sides
        ]
        if self.systems:
            parts.append(f"a column for each of {', '.join(self.systems.values())}")
        return "; ".join(parts)


def settle_columns(given: dict[str, str], rows: Rows, source: Source) -> Columns:
    """Decide what each column is. `given` maps each column's name to its heading.

    The user's choices come first, then known headings, and then what the cells look like. Any other
    column is metadata, unless it describes responses.
    """
    columns = Columns({column: " ".join(heading.split()) for column, heading in given.items()})
    _take_chosen(columns, source)
    _find_asked(columns, rows, source.file.name)
    _find_system_messages(columns, rows, source)
    _find_named_systems(columns, source)
    _find_by_heading(columns, rows, source)
    system_column.check_chosen_names(rows, columns.roles, source)
    if not {"response", "conversation", "messages"} & columns.roles.keys():
        _find_several_systems(columns, rows, source)
    has_responses = bool(columns.sides or {"system", "response"} & columns.roles.keys())
    row_is_response = has_responses and not columns.systems and not source.file.prompts_only
    for column in columns.unused():
        if column and not (row_is_response and headings.is_about_responses(column)):
            columns.metadata[column] = columns.headings[column]
    for column, name in columns.metadata.items():
        if column.startswith(headings.METADATA_PREFIX):
            columns.metadata[column] = name[len(headings.METADATA_PREFIX) :]
    return columns


def _take_chosen(columns: Columns, source: Source) -> None:
    """Give columns the roles that the user chose for them."""
    chosen = {role: source.chosen(role, columns.headings) for role in ROLES}
    columns.metadata = {column: columns.headings[column] for column in chosen.pop("metadata")}
    # Where no column holds the responses, a column given as a system holds that system's.
    response_headings = (_RESPONSE_HEADINGS | _CONVERSATION_HEADINGS) - {_ANSWER}
    unchosen = set(columns.unused()).difference(*chosen.values())
    chosen_as_responses = any(chosen[role] for role in ("response", "conversation", "messages"))
    has_responses = chosen_as_responses or bool(response_headings & unchosen)
    for role in ("system", "response"):
        if len(chosen[role]) > 1 or (role == "system" and not has_responses):
            columns.systems |= {column: columns.headings[column] for column in chosen.pop(role)}
    for role, found in chosen.items():
        if len(found) > 1:
            raise InputError(f'{source.file.name}: only one column can be the "{role}".')
        if found:
            columns.roles[role] = found[0]


def _find_asked(columns: Columns, rows: Rows, name: str) -> None:
    """Find the columns that hold the prompt, context or messages.

    A table with several is refused unless they fit together, so that none is lost unnoticed.
    """
    roles = columns.roles
    if not {"prompt", "context", "history", "messages"} & roles.keys():
        free = columns.unused()
        known = (*headings.CHATS, *headings.CONTEXTS, *headings.PROMPTS)
        present = [column for column in known if column in free]
        filled = [column for column in present if any(rows.filled_cells(column))]
        found = filled or present[:1]
        if len(found) > 1 and "user" in found:  # then it says who asked
            found.remove("user")
        if found == ["instruction", "input"]:
            roles["input"] = found.pop()
        elif len(found) == 2 and found[0] not in headings.PROMPTS and found[1] in headings.PROMPTS:
            columns.repeated_prompt = found.pop()
        if len(found) > 1:
            raise two_contexts(name, found[0], found[1])
        for column in found:
            if column in headings.CHATS:
                roles["messages"] = column
            elif column in headings.PROMPTS:
                roles["prompt"] = column
            else:
                roles["context"] = column
    if "prompt" in roles and "messages" not in roles:
        is_answered = roles_in(rows.first[0].value(roles["prompt"]))[-1:] == ["assistant"]
        if is_answered:
            roles["messages"] = roles.pop("prompt")


def two_contexts(place: str, first: str, second: str) -> InputError:
    """Make the error for a table in which either of two columns could be the context."""
    return InputError(
        f'{place}: "{first}" and "{second}" could each be the context. Say what they are, such as '
        f"--column prompt={second} with --column document={first} (raters see both) or "
        f"--column metadata={first} (they don't)."
    )


def _find_system_messages(columns: Columns, rows: Rows, source: Source) -> None:
    free = columns.unused()
    if "system" in free and system_column.holds_system_messages(rows, free, columns.roles, source):
        columns.roles["system_prompt"] = "system"


def _find_named_systems(columns: Columns, source: Source) -> None:
    """Take a column headed with a --system name for that system, over an "output" or "answer"."""
    free = set(columns.unused())
    is_settled = columns.systems or {"system", "response", "messages"} & columns.roles.keys()
    if is_settled or source.file.prompts_only or free.intersection(headings.NAMES):
        return
    named = [column for column in map(column_name, source.options.systems) if column in free]
    rivals = sorted(free.intersection(_RESPONSE_HEADINGS).difference(named))
    if named and rivals:
        columns.systems = {column: columns.headings[column] for column in named}
        source.outputs.ignored_columns += [columns.headings[column] for column in rivals]


def _find_by_heading(columns: Columns, rows: Rows, source: Source) -> None:
    """Fill the remaining roles from known headings, and drop those that don't fit the table."""
    roles = columns.roles
    for role, others in headings.ALIASES.items():
        if role in roles or (columns.systems and role in ("system", "response")):
            continue
        ranks = [[role], others, _fallbacks(role, columns, source)]
        remedy = f"Say which with --column {role}=HEADING."
        if column := match_role(role, ranks, columns.unused(), source.file.name, remedy):
            roles[role] = column
    if roles.get("response") == _ANSWER and _ANSWER not in source.options.columns_for("response"):
        _refuse_rivals_of_answer(columns, rows, source)
    names_system = "system" in roles or bool(source.options.systems)
    if "conversation" in roles and ("response" in roles or "turn" in roles or not names_system):
        # Here the column may hold only the ids of conversations, and not their text.
        cells = rows.cells(roles["conversation"])
        if "turn" in roles:
            roles.setdefault("item", roles.pop("conversation"))
        elif "response" in roles or not any(map(_is_conversation, cells)):
            column = roles.pop("conversation")
            columns.metadata[column] = columns.headings[column]
    if source.file.prompts_only:
        for role in ("system", "response", "reasoning"):
            roles.pop(role, None)
    if "reasoning" in roles and not {"response", "conversation", "messages"} & roles.keys():
        del roles["reasoning"]


def _is_conversation(cell: str) -> bool:
    """Tell whether a cell looks like a conversation: it has several lines, or opens a list."""
    return "\n" in cell or cell.lstrip().startswith("[")


def _fallbacks(role: str, columns: Columns, source: Source) -> list[str]:
    """List the headings that may take a role in this table, if none of its usual ones does.

    An "answer" is a response only where a system is named. A "generator" names systems only where
    their responses have a column, and is otherwise a system itself.
    """
    found = list(headings.FALLBACKS.get(role, ()))
    present = {*columns.roles, *columns.unused()}
    if role == "system" and present.isdisjoint(_RESPONSE_HEADINGS | _CONVERSATION_HEADINGS):
        found.remove("generator")
    if role == "response":
        is_named = "system" in columns.roles or bool(source.options.systems)
        if not is_named or present & {"conversation", "messages"}:
            return []
    return found


def _refuse_rivals_of_answer(columns: Columns, rows: Rows, source: Source) -> None:
    """Refuse to take "answer" for the reply while another column could hold the reply."""
    if source.file.prompts_only:
        return
    for column in filter(None, columns.unused()):
        is_explained = headings.is_about_items(column) or headings.is_about_responses(column)
        if not is_explained and any(rows.filled_cells(column)):
            heading = columns.headings[column]
            raise InputError(
                f'{source.file.name}: "{_ANSWER}" could be the right answer, and "{heading}" the '
                f'response. Say which is the response, with --column "response={heading}" or '
                f"--column response={_ANSWER}."
            )


def _find_several_systems(columns: Columns, rows: Rows, source: Source) -> None:
    """Find the systems of a table that has no single column of responses."""
    if source.file.prompts_only:
        columns.systems = {}
    elif "system" in columns.roles:
        raise InputError(
            f"{source.file.name}: names systems, but has no column of their responses. Say which "
            f"it is with --column response=HEADING. It has: {', '.join(columns.headings.values())}."
        )
    elif not columns.systems:
        columns.sides = headings.sides(columns.unused())
        if not columns.sides:
            free = {column: columns.headings[column] for column in columns.unused()}
            has_prompts = "prompt" in columns.roles or bool(columns.repeated_prompt)
            columns.systems = find_systems(free, rows, source, has_prompts)
