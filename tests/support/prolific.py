"""A local server that answers as Prolific's documentation says that it does."""

import time
from functools import cache
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.servers import JsonServer

TOKEN, STUDY = "a-secret-api-token", "60d9aadeb86739de712faee0"
PAGE = 2
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option", "completion_codes"),
    *("total_available_places", "estimated_completion_time", "reward"),
}


@cache
def signing_key(name):
    return rsa.generate_private_key(65537, 2048)


class FakeProlific(JsonServer):
    def __init__(self):
        self.studies, self.submissions, self.calls = [], {}, []
        self.faults = []  # statuses for the next calls to the API
        self.next_site = None

    def entry(self, name, audience=None, key="prolific", lifetime=120, submission=None, **claims):
        """The query with which a participant arrives."""
        submission = submission or f"session-{name}"
        self.submissions[submission] = {
            "id": submission,
            "participant_id": name,
            "status": "ACTIVE",
        }
        ids = {"PROLIFIC_PID": name, "STUDY_ID": STUDY, "SESSION_ID": submission}
        if audience:
            signed = {"aud": audience, "exp": int(time.time()) + lifetime, "prolific": ids | claims}
            ids["prolific_token"] = jwt.encode(signed, signing_key(key), "RS256", {"kid": "k1"})
        return ids

    def set_status(self, name, status):
        self.submissions[f"session-{name}"]["status"] = status

    def answer(self, method, address, headers, body):
        path, query = urlsplit(address)[2:4]
        if path == "/.well-known/study/jwks.json":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(
                signing_key("prolific").public_key(), as_dict=True
            )
            return 200, {"keys": [key | {"kid": "k1", "alg": "RS256", "use": "sig"}]}
        self.calls.append((method, path))
        if headers["Authorization"] != f"Token {TOKEN}":
            return 401, {"error": {"detail": "Invalid token."}}
        if self.faults and (status := self.faults.pop(0)):
            return status, {"error": {"detail": "A fault"}}, {"Retry-After": 0}
        if (method, path) == ("POST", "/api/v1/studies/"):
            if REQUIRED - body.keys() or not isinstance(body["reward"], int):
                return 400, {"error": {"detail": "A field is missing."}}
            self.studies.append(body)
            return 201, body | {"id": STUDY, "status": "UNPUBLISHED"}
        if (method, path) == ("GET", f"/api/v1/studies/{STUDY}/submissions/"):
            return 200, self._page(path, int(parse_qs(query).get("page", [1])[0]))
        if (method, path) == ("POST", "/api/v1/submissions/bulk-approve/"):
            for submission in body["submission_ids"]:
                self.submissions[submission]["status"] = "APPROVED"
            return 200, "The request to bulk approve has been made successfully."
        return 404, {"error": {"detail": "Not found."}}

    def _page(self, path, page):
        everything = list(self.submissions.values())
        following = f"{self.next_site or self.url}{path}?{urlencode({'page': page + 1})}"
        return {
            "results": everything[(page - 1) * PAGE : page * PAGE],
            "_links": {"next": {"href": following if page * PAGE < len(everything) else None}},
            "meta": {"count": len(everything)},
        }
