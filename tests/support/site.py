"""A whole site as a user runs it: commands and servers are processes, on a home of their own."""

import csv
import io
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import tomli_w

from evalsite.formats.corpora import jsonl
from generation.data import sample
from tests.support.forked import Forked
from tests.support.services import run_sql

ROOT = Path(__file__).parent.parent.parent
MANAGE = (sys.executable, str(ROOT / "manage.py"))
PASSWORD = "correct horse battery"


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class Site:
    def __init__(self, folder, program=MANAGE):
        self.folder, self.home, self.program = folder, folder / "home", program
        self.env = {**os.environ, "EVALSITE_HOME": str(self.home)}
        self.env.pop("PYTHONPATH", None)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(30)

    def run(self, *arguments, ok=True, input=None):
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
            for file, text in zip(files, (input or "", "", ""), strict=True):
                file.write_text(text)
            process = self._spawn(arguments, files)
            try:
                status = process.wait(600)
            finally:
                process.kill()
            result = subprocess.CompletedProcess(arguments, status, *map(Path.read_text, files[1:]))
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def rows(self, *arguments):
        text = self.run(*arguments).stdout.removeprefix("\ufeff")
        return list(csv.DictReader(io.StringIO(text)))

    def start(self, *arguments):
        log = self.folder / f"process-{len(self.processes)}.log"
        log.write_text("")
        process = self._spawn(arguments, [Path(os.devnull), log, log])
        process.log = log
        self.processes.append(process)
        return process

    def _spawn(self, arguments, files):
        """A fork can't heed Python's own variables, so with one of those it is a new Python."""
        command = [*self.program, *map(str, arguments)]
        is_for_python = {"PYTHONHASHSEED", "PYTHONPATH"} & self.env.keys()
        if self.program == MANAGE and not is_for_python:
            return Forked(command[1:], self.folder, self.env, files)
        with files[0].open() as stdin, files[1].open("a") as stdout, files[2].open("a") as stderr:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                # A background shell's children inherit an ignored SIGINT.
                preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            )

    def output_matching(self, process, pattern, seconds=90):
        def found():
            assert process.poll() is None, process.log.read_text()
            return re.search(pattern, process.log.read_text(), re.DOTALL)

        return wait_until(found, seconds)

    def without_workers(self):
        """`serve` starts none beside a broker of the user's."""
        self.env["CELERY_BROKER_URL"] = "memory://"
        return self

    def serve(self, *arguments):
        process = self.start("serve", "--bind", "127.0.0.1:0", *arguments)
        return self.output_matching(process, r"Serving at (http\S+)/ ")[1]

    def query(self, sql):
        if self.env.get("DATABASE_URL"):
            return run_sql(self.env["DATABASE_URL"], sql)
        with closing(sqlite3.connect(self.home / "evalsite.sqlite3", timeout=30)) as database:
            return database.execute(sql).fetchall()

    def generating(self):
        """Its processes that train, decode or chat: they name its home in their arguments."""
        everyone = psutil.process_iter(["cmdline"])
        return [p for p in everyone if f"--folder={self.home}" in " ".join(p.info["cmdline"] or ())]

    def python(self, code):
        return self.run("shell", "--verbosity=0", "--command", code).stdout

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def add_admin(self):
        self.env["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
        self.run("createsuperuser", "--no-input", "--username=admin", "--email=a@example.org")

    def import_sample(self, dialogues=60):
        text = "".join(map(jsonl.as_line, sample.generate(dialogues)))
        self.run("import_corpus", "towns", self.write("towns.jsonl", text))

    def import_outputs(self, rows):
        with (self.folder / "outputs.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        self.run("import_outputs", "ready", "outputs.csv")

    def launch(self, **keys):
        keys = {"slug": "trial", "corpus": "ready", "pairs": [["kestrel", "osprey"]]} | keys
        return self.json("create_study", self.write_toml(keys), "--launch")["join_path"]

    def write_toml(self, keys):
        return self.write("study.toml", tomli_w.dumps({"quality_checks": False} | keys))


def output_rows(items):
    """Kestrel's replies are the ones that start with "Good"."""
    return [
        {"item": f"item-{i}", "system": system, "response": f"{word} reply {i}.", "context": "Hi?"}
        for i in range(items)
        for system, word in (("kestrel", "Good"), ("osprey", "Poor"))
    ]
