"""Play a list of user turns through a system, which keeps its own replies as the history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from generation.corpora.records import Prompt
from generation.replies import Replier, Reply

SCRIPTS_AT_ONCE = 32


def as_chat(base: Prompt, said: Sequence[str]) -> Prompt:
    """`said` starts with the user, and alternates."""
    speakers = tuple(("user", "assistant")[turn % 2] for turn in range(len(said)))
    return replace(base, history=tuple(said), speakers=speakers)


def play(system: Replier, scripts: Sequence[Prompt]) -> Iterator[tuple[str, list[str], Reply]]:
    """A script's history is its user's turns. Gives each one's id, all that was said, and a reply
    that holds the conversation's failure or its first flaw."""
    for start in range(0, len(scripts), SCRIPTS_AT_ONCE):
        going = {script.id: script for script in scripts[start : start + SCRIPTS_AT_ONCE]}
        said = {key: [script.history[0]] for key, script in going.items()}
        outcomes = dict.fromkeys(going, Reply())
        while going:
            for ready in system.replies([as_chat(s, said[key]) for key, s in going.items()]):
                for key, reply in ready.items():
                    flaw = outcomes[key].flaw or reply.flaw
                    outcomes[key] = replace(reply, text="", attention=None, flaw=flaw)
                    said[key].append(reply.text)
                    following = going[key].history[len(said[key]) // 2 :]
                    if following and not reply.failure:
                        said[key].append(following[0])
                    else:
                        del going[key]
                        yield key, said[key], outcomes[key]
