from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import jwt
from django.conf import settings

from evalsite.raters.prolific import TIMEOUT_SECONDS, ProlificError, credentials


@lru_cache(maxsize=1)
def _signing_keys(site: str) -> jwt.PyJWKClient:
    address = f"{site}/.well-known/study/jwks.json"
    return jwt.PyJWKClient(address, headers=credentials(), timeout=TIMEOUT_SECONDS, lifespan=3600)


def verify_entry(token: str, entry_url: str) -> dict[str, Any] | None:
    """The ids that Prolific vouches for. None unless it signed them, lately, for this address."""
    try:
        key = _signing_keys(settings.PROLIFIC_URL).get_signing_key_from_jwt(token)
        needed: Any = {"require": ["exp", "aud", "prolific"], "verify_aud": False}
        claims = jwt.decode(token, key.key, ["RS256"], options=needed, leeway=60)
    except jwt.PyJWKClientConnectionError as error:
        raise ProlificError("Prolific's signing keys can't be fetched.") from error
    except jwt.PyJWTError:
        return None
    # Its documentation calls the audience a domain; clients see the whole study address there.
    ours, audiences = urlsplit(entry_url), claims["aud"]
    for audience in audiences if isinstance(audiences, list) else [audiences]:
        theirs = urlsplit(audience if "//" in audience else f"//{audience}")
        if theirs.netloc == ours.netloc and theirs.path in ("", "/", ours.path):
            return dict(claims["prolific"])
    return None
