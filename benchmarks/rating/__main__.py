"""32 simulated raters over HTTP on loopback, for a fixed time, on each server in turn.

python -m benchmarks.rating [--only PATTERN] [--json] [--seconds S] [--database-url URL]
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.output import as_lines
from benchmarks.peers import PeerMissingError
from benchmarks.rating import ours, peers

SMALL, MIDDLE, LARGE = 4_000, 40_000, 400_000
OURS = f"evalsite {SMALL}"
# Each ratio divides the cost of its first run by that of its second.
RATIOS = [
    *((f"{peer} {n}", f"evalsite {n}") for peer in ("potato", "pearmut") for n in (SMALL, MIDDLE)),
    *(
        (other, OURS)
        for other in (f"evalsite {LARGE}", "all pairs", "long replies", "joining", "idle")
    ),
]

Run = Callable[[Path], dict[str, Any]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help='such as "4000$|joining"')
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--database-url", default="", help="a PostgreSQL server, for Evalsite")
    parser.add_argument("--pearmut-python", default="python3.12")
    options = parser.parse_args()

    chosen = {name: run for name, run in _runs(options).items() if re.search(options.only, name)}
    results: dict[str, Any] = {}
    for name, run in tqdm(chosen.items(), "Servers"):
        with tempfile.TemporaryDirectory() as folder:
            try:
                results[name] = run(Path(folder))
            except PeerMissingError as error:
                results[name] = {"not_measured": str(error)}
    costs = {name: found["cpu_ms"] for name, found in results.items() if "cpu_ms" in found}
    results |= {f"{a} over {b}": costs[a] / costs[b] for a, b in RATIOS if {a, b} <= costs.keys()}
    print(json.dumps(results, indent=2) if options.json else as_lines(results))


def _runs(options: argparse.Namespace) -> dict[str, Run]:
    def on_a_site(measure: Callable[..., dict[str, Any]], **settings: Any) -> Run:
        def run(folder: Path) -> dict[str, Any]:
            with ours.new_site(folder, options.database_url) as site:
                return measure(site, seconds=options.seconds, **settings)

        return run

    runs: dict[str, Run] = {}
    for tasks in (SMALL, MIDDLE):
        runs[f"evalsite {tasks}"] = on_a_site(ours.one_pair, tasks=tasks)
        runs[f"potato {tasks}"] = partial(peers.potato, tasks, options.seconds)
        runs[f"pearmut {tasks}"] = partial(
            peers.pearmut, tasks, options.seconds, newer_python=options.pearmut_python
        )
    return runs | {
        f"evalsite {LARGE}": on_a_site(ours.one_pair, tasks=LARGE, late_too=True),
        "all pairs": on_a_site(ours.all_pairs),
        "long replies": on_a_site(ours.long_replies, tasks=SMALL),
        "joining": on_a_site(ours.joining, tasks=MIDDLE),
        "idle": on_a_site(ours.beside_idle_connections, tasks=SMALL),
    }


if __name__ == "__main__":
    main()
