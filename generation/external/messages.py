"""A prompt as the messages that a chat model takes."""

from generation.corpora.records import Prompt
from generation.external.config import ExternalConfig
from generation.text.documents import text_to_read

Message = dict[str, str]  # role, content


def chat_messages(prompt: Prompt, config: ExternalConfig) -> list[Message]:
    """Roles alternate and begin and end with the user's, as many chat templates insist."""
    document = text_to_read(prompt.document, prompt.anchor, config.document_words)
    paragraphs = [p for p in config.prompt.split("\n\n") if document or "{document}" not in p]
    instructions = ["\n\n".join(paragraphs).replace("{document}", document)]

    runs: list[list[str]] = []
    previous = ""
    for speaker, text in zip(
        prompt.speakers or [""] * len(prompt.history), prompt.history, strict=True
    ):
        if speaker.lower() == "system" and not runs and "user" in map(str.lower, prompt.speakers):
            instructions.append(text)  # a chat log's own
        elif runs and speaker and speaker == previous:
            runs[-1].append(text)
        else:
            runs.append([text])
        previous = speaker
    if len(runs) % 2 == 0:  # the model's side spoke first
        runs.insert(0, ["(The conversation begins.)"])
    turns = [
        {"role": ("user", "assistant")[index % 2], "content": "\n".join(run)}
        for index, run in enumerate(runs)
    ]
    system = "\n\n".join(filter(None, instructions))
    return [{"role": "system", "content": system}, *turns] if system else turns
