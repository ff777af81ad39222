"""Play a list of user turns through a system, which keeps its own replies as the history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from generation.corpora.records import Prompt
from generation.replies import Flaw, Replier

SCRIPTS_AT_ONCE = 32


def as_chat(base: Prompt, said: Sequence[str]) -> Prompt:
    """`said` starts with the user, and alternates."""
    speakers = tuple(("user", "assistant")[turn % 2] for turn in range(len(said)))
    return replace(base, history=tuple(said), speakers=speakers)


@dataclass
class Progress:
    said: list[str] = field(default_factory=list)  # whole exchanges only
    flaw: Flaw = ""  # the first of its replies'
    revision: str = ""


def play(
    system: Replier, scripts: Sequence[Prompt], begun: Mapping[str, Progress]
) -> Iterator[tuple[Prompt, Progress, str]]:
    """A script's history is its user's turns. After every reply it gives the script, how far it
    has got, and any failure, so that a later run can take it up without paying again."""
    for start in range(0, len(scripts), SCRIPTS_AT_ONCE):
        batch = scripts[start : start + SCRIPTS_AT_ONCE]
        going = {script.id: (script, begun.get(script.id, Progress())) for script in batch}
        while going:
            prompts = {
                key: as_chat(script, [*so_far.said, script.history[len(so_far.said) // 2]])
                for key, (script, so_far) in going.items()
            }
            for ready in system.replies(list(prompts.values())):
                for key, reply in ready.items():
                    script, so_far = going[key]
                    if not reply.failure:
                        so_far.said = [*prompts[key].history, reply.text]
                        so_far.flaw, so_far.revision = so_far.flaw or reply.flaw, reply.revision
                    if reply.failure or len(so_far.said) == 2 * len(script.history):
                        del going[key]
                    yield script, so_far, reply.failure
