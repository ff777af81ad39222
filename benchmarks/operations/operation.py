"""The declaration of an operation."""

import re
from dataclasses import KW_ONLY, dataclass

from benchmarks.operations import bystander
from benchmarks.operations.doors import Call, Command, Python
from benchmarks.operations.evidence import Holds, Says
from benchmarks.operations.set_up import FILE_NAMES
from benchmarks.operations.stages import StageName


@dataclass(frozen=True)
class Operation:
    """A call on a site at some stage, and the evidence that it did its work."""

    title: str
    stage: StageName
    call: Call
    evidence: Says | Holds
    _: KW_ONLY
    after: tuple[Call, ...] = ()  # These calls come first, and aren't measured.
    streams: bool = False  # Its job needs no more memory for more data.
    reads_texts: bool = True  # If not, it is measured with short texts only.
    beside_rater: bool = False

    @property
    def name(self) -> str:
        return f"{self.call.door}: {self.title}"

    @property
    def files(self) -> list[str]:
        """List the input files that its calls name."""
        words = re.findall(r"[\w.-]+", repr([*self.after, self.call]))
        named = [name for name in FILE_NAMES if name in words]
        return [*named, bystander.FILE] if self.beside_rater else named

    @property
    def needs_server(self) -> bool:
        calls = [*self.after, self.call]
        return self.beside_rater or not all(isinstance(call, Command | Python) for call in calls)
