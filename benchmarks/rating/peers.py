"""Potato and Pearmut, each as pip installs it, on loopback."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from benchmarks.peers import PeerMissingError, peer_python
from benchmarks.rating import load
from benchmarks.rating.load import CRITERIA, JUDGMENTS_A_TASK, RATERS, Browser, Judge


def potato(tasks: int, seconds: float, folder: Path) -> dict[str, float]:
    python, port = peer_python("potato", "potato-annotation==2.12.1"), load.free_port()
    with (folder / "items.jsonl").open("w") as file:
        for pair in load.pairs(tasks):
            text = "<br>".join(pair[key] for key in ("document", "context", "a", "b"))
            file.write(json.dumps({"id": pair["item"], "text": text}) + "\n")
    scale = {"annotation_type": "likert", "size": 5, "min_label": "B", "max_label": "A"}
    settings = {
        "annotation_task_name": "pairs",
        "task_dir": ".",
        "output_annotation_dir": "output",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "annotation_schemes": [scale | {"name": name, "description": name} for name in CRITERIA],
        "login": {"type": "url_direct", "url_argument": "workerId"},
        "require_password": False,
        "assignment_strategy": "random",
        "num_annotators_per_item": JUDGMENTS_A_TASK,
        "annotation_telemetry": {"enabled": False},
        "host": "127.0.0.1",
    }
    (folder / "config.yaml").write_text(json.dumps(settings))

    def join(number: int) -> Judge:
        browser = Browser(port)
        page = browser.ask(f"/?workerId=r{number}")

        def judge() -> bool:
            nonlocal page
            if not (shown := re.search(r'name="instance_id" type="hidden" value="(\d+)"', page)):
                return False
            answers = {"annotations": {f"{name}:4": "4" for name in CRITERIA}}
            rest: dict[str, object] = {
                "instance_id": shown[1],
                "cleared_schemas": [],
                "span_annotations": [],
            }
            browser.ask("/updateinstance", data=answers | rest)
            browser.ask("/annotate", data={"action": "next_instance", "instance_id": shown[1]})
            page = browser.ask("/")
            assert shown[0] not in page, "Potato did not move on"
            return True

        return judge

    command = [
        python.with_name("potato"),
        "start",
        "config.yaml",
        "-p",
        port,
        "--host",
        "127.0.0.1",
    ]
    with load.running(command, port, folder, dict(os.environ)) as server:
        return load.measure(server, join, seconds)


def pearmut(tasks: int, seconds: float, folder: Path, newer_python: str) -> dict[str, float]:
    """It can't hand tasks out with a quota, so each rater's list is made in advance."""
    try:
        python = peer_python("pearmut", "pearmut==1.1.6", python=newer_python)
    except FileNotFoundError as error:
        raise PeerMissingError(
            f"Pearmut needs Python 3.12, and there is no {newer_python}"
        ) from error
    shown = [
        [{"src": f"{pair['document']} {pair['context']}", "tgt": {"a": pair["a"], "b": pair["b"]}}]
        for pair in load.pairs(tasks)
    ]
    step, users = RATERS // JUDGMENTS_A_TASK, [f"r{number}" for number in range(RATERS)]
    info = {"assignment": "task-based", "protocol": "DA", "users": users}
    campaign = {
        "campaign_id": "pairs",
        "info": info,
        "data": [shown[n % step :: step] for n in range(RATERS)],
    }
    (folder / "campaign.json").write_text(json.dumps(campaign))
    adding = [str(python.with_name("pearmut")), "add", "campaign.json"]
    subprocess.run(adding, cwd=folder, check=True, capture_output=True)
    port = load.free_port()

    def join(number: int) -> Judge:
        browser, who = Browser(port), {"campaign_id": "pairs", "user_id": users[number]}
        item = json.loads(browser.ask("/get-next-item", data=who))

        def judge() -> bool:
            nonlocal item
            if item["status"] != "ok":
                return False
            scores = [
                {"a": {"score": 80, "error_spans": []}, "b": {"score": 40, "error_spans": []}}
            ]
            payload = {
                "annotation": scores,
                "actions": [{"time": time.time()}],
                "item": item["payload"],
            }
            browser.ask(
                "/log-response", data=who | {"item_i": item["info"]["item_i"], "payload": payload}
            )
            item = json.loads(browser.ask("/get-next-item", data=who))
            return True

        return judge

    command = [
        python,
        "-m",
        "uvicorn",
        "pearmut.app:app",
        "--host=127.0.0.1",
        f"--port={port}",
        "--no-access-log",
        "--timeout-keep-alive=120",
    ]
    with load.running(command, port, folder, dict(os.environ)) as server:
        return load.measure(server, join, seconds)
