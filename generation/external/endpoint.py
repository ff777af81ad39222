"""Any server of OpenAI's chat-completions protocol, through the official client."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import openai

from generation.corpora.records import Prompt
from generation.errors import InputError
from generation.external.config import ExternalConfig, endpoint_parts
from generation.external.messages import chat_messages
from generation.replies import Flaw, Reply

OPENAI_URL = "https://api.openai.com/v1"
LONGEST_PAUSE_SECONDS = 900
FAILURES_IN_A_ROW = 50  # then the server is taken to be down

# The client adds headers from OPENAI_* variables, which are meant for one server only.
_NEUTRAL_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "user-agent",
}


def _origin(address: str) -> tuple[str, str | None, int]:
    with suppress(ValueError):
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            return (
                parts.scheme,
                parts.hostname,
                parts.port or (443 if parts.scheme == "https" else 80),
            )
    # A system's own address has been checked. This one isn't quoted: it may hold a key.
    raise InputError(
        "OPENAI_BASE_URL must be an address with no password, and EVALSITE_ENDPOINT_KEYS a list "
        "of https://HOST=KEY."
    )


def _home() -> str:
    return os.environ.get("OPENAI_BASE_URL") or OPENAI_URL


def key_for(address: str) -> str:
    """Empty unless the environment has one for this very scheme, host and port."""
    entries = os.environ.get("EVALSITE_ENDPOINT_KEYS", "").replace(",", " ").split()
    keys = [entry.partition("=")[::2] for entry in entries]
    keys.append((_home(), os.environ.get("OPENAI_API_KEY", "").strip()))
    return next((key for site, key in keys if _origin(site) == _origin(address)), "")


class Endpoint:
    def __init__(self, config: ExternalConfig) -> None:
        self.config = config
        self.model, address = endpoint_parts(config.system)
        self.address = address or _home()
        self._key, self._paused_until = key_for(self.address), 0.0
        hooks: Any = {"request": [self._before_request], "response": [self._after_response]}
        self.client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self.address,
            timeout=config.timeout_seconds,
            max_retries=config.retries,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )

    def replies(self, prompts: Sequence[Prompt]) -> Iterator[dict[str, Reply]]:
        """One at a time, so that each is stored as soon as it has been paid for."""
        pool, failures, stop = ThreadPoolExecutor(self.config.batch_size), 0, ""
        asked = {pool.submit(self._ask, prompt): prompt.id for prompt in prompts}
        try:
            for future in as_completed(asked):
                if future.cancelled():
                    continue
                reply, hopeless = future.result()
                yield {asked[future]: reply}
                failures = failures + 1 if reply.failure else 0
                if not stop and (hopeless or failures >= FAILURES_IN_A_ROW):
                    stop = reply.failure
                    for waiting in asked:  # those under way are paid for, and still wanted
                        waiting.cancel()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            raise InputError(f"{self.address}: {stop}")

    def _ask(self, prompt: Prompt) -> tuple[Reply, bool]:
        """The reply, and whether every other request would fail as this one did."""
        # OpenAI has replaced max_tokens, but many other servers know nothing else.
        limit = (
            "max_completion_tokens"
            if _origin(self.address) == _origin(OPENAI_URL)
            else "max_tokens"
        )
        options: dict[str, Any] = {limit: self.config.max_new_tokens}
        if self.config.temperature is not None:
            options["temperature"] = self.config.temperature
        messages: Any = chat_messages(prompt, self.config)
        try:
            answer = self.client.chat.completions.create(
                model=self.model, messages=messages, **options
            )
            return _read(answer), False
        except openai.APIStatusError as error:
            if error.code in ("content_filter", "content_policy_violation"):
                return Reply(flaw="refusal", revision=self.model), False
            said = error.response.text.replace(self._key or "\0", "[key]")
            # A refusal of a key often quotes a part of it.
            detail = (
                "the key was refused" if error.status_code == 401 else " ".join(said.split())[:200]
            )
            if error.status_code == 401 and not self._key:
                detail = "it wants a key, and the environment has none for this server"
            hopeless = error.status_code in (401, 404) or error.code == "insufficient_quota"
            return Reply(failure=f"HTTP {error.status_code}: {detail}"), hopeless
        except openai.APITimeoutError:
            return Reply(failure=f"no answer within {self.config.timeout_seconds:g} s"), False
        except openai.APIConnectionError:
            return Reply(failure="the server can't be reached"), False
        except (openai.APIError, ValueError, TypeError, AttributeError, LookupError):
            return Reply(failure="the answer is not a chat completion"), False

    def _before_request(self, request: Any) -> None:
        while (pause := self._paused_until - time.monotonic()) > 0:
            time.sleep(pause)
        if _origin(self.address) != _origin(_home()):
            for name in set(request.headers) - _NEUTRAL_HEADERS:
                del request.headers[name]
        request.headers.pop("authorization", None)
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _after_response(self, response: Any) -> None:
        """The client makes one request wait. A 429 is meant for all of them."""
        asked = response.headers.get("retry-after", "")
        if response.status_code == 429 and asked.replace(".", "", 1).isdecimal():
            until = time.monotonic() + min(float(asked), LONGEST_PAUSE_SECONDS)
            self._paused_until = max(self._paused_until, until)


def _read(answer: Any) -> Reply:
    choice = answer.choices[0]
    text = (choice.message.content or choice.message.refusal or "").strip()
    flaw: Flaw = "" if text else "empty"
    if choice.message.refusal or choice.finish_reason == "content_filter":
        flaw = "refusal"
    elif choice.finish_reason == "length":
        flaw = "cut_off"
    revision = " ".join(str(part) for part in (answer.model, answer.system_fingerprint) if part)
    return Reply(text, flaw=flaw, revision="".join(filter(str.isprintable, revision))[:200])
