"""Make each input file and each stage of a site when it is first needed, and keep it."""

import hashlib
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import psutil
from tqdm import tqdm

import benchmarks
from benchmarks.operations.databases import ScratchDatabases
from benchmarks.operations.inputs import WRITERS
from benchmarks.operations.meter import Cost, Limits, OperationError
from benchmarks.operations.sites import Site, command_code
from benchmarks.operations.stages import STAGES, StageName
from benchmarks.operations.workloads import Workload

BACKUP = "site.zip"
FILE_NAMES = (*WRITERS, BACKUP)
# Set-up isn't what is measured, so it is stopped only before it takes the machine down.
_LIMITS = Limits(math.inf, psutil.virtual_memory().total // 2**20 * 2 // 3)


class SetUp:
    """The files and sites for one checkout. Those under `kept` may serve later runs too."""

    def __init__(
        self, checkout: Path, scratch: Path, kept: Path, databases: ScratchDatabases | None
    ) -> None:
        self.scratch = Path(tempfile.mkdtemp(dir=scratch))
        self._files = kept / "files"
        # A site on PostgreSQL can't outlive the run, since its database is dropped.
        self._sites = (self.scratch if databases else kept) / f"sites-{_schema_name(checkout)}"
        # Child processes take the product from the checkout, and the benchmarks from here.
        (self.scratch / "path").mkdir()
        (self.scratch / "path/benchmarks").symlink_to(Path(benchmarks.__file__).parent)
        python_path = os.pathsep.join([str(self.scratch / "path"), str(checkout)])
        self._blank = Site(self.scratch / "blank", python_path, databases)
        self._blank.home.mkdir()
        self._made: dict[Path, Site | OperationError] = {}

    def folder_with(self, names: Iterable[str], workload: Workload) -> Path:
        """Return a new folder to work in, which has links to these files."""
        files = [self._file(name, workload) for name in names]
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for file in files:
            (folder / file.name).symlink_to(file)
        return folder

    def site(self, stage: StageName, workload: Workload) -> Site:
        """Return the site at this stage. It is only for copying."""
        if stage == "blank":
            return self._blank
        home = self._sites / (stage if stage == "empty" else f"{workload}-{stage}")
        if home not in self._made:
            try:
                self._made[home] = self._build(stage, workload, home)
            except OperationError as error:
                self._made[home] = OperationError(f"set-up: {str(error).removeprefix('set-up: ')}")
        made = self._made[home]
        if isinstance(made, OperationError):
            raise made
        return made

    def _build(self, name: StageName, workload: Workload, home: Path) -> Site:
        if home.exists():
            return Site(home, self._blank.python_path, None)
        stage = STAGES[name]
        earlier = self.site(stage.follows, workload)
        folder = self.folder_with(stage.files, workload)
        unfinished = home.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        site = earlier.copy_to(unfinished)
        start_up = "load_command('create_token'); from benchmarks.operations import stages"
        work = f"stages.{stage.reach.__name__}(); stages.settle_database()"
        site.run(start_up, work, folder, _LIMITS, cost := Cost())
        site.home = unfinished.rename(home)
        _say(
            f"Set up the site {home.name} in {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU"
        )
        return site

    def _file(self, name: str, workload: Workload) -> Path:
        path = (self._sites if name == BACKUP else self._files) / str(workload) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_stem("unfinished")
            unfinished.unlink(missing_ok=True)
            if name == BACKUP:
                self._back_up(workload, unfinished)
            else:
                WRITERS[name](unfinished, workload)
            unfinished.rename(path)
        return path

    def _back_up(self, workload: Workload, path: Path) -> None:
        folder = self.folder_with([], workload)
        site = self.site("judged", workload).copy_to(folder / "home")
        try:
            site.run(*command_code(["backup", str(path)]), folder, _LIMITS, Cost())
        finally:
            site.remove()


def _schema_name(checkout: Path) -> str:
    """Name a checkout and its migrations, so that a kept site is used only where it fits."""
    migrations = sorted(checkout.glob("evalsite/*/migrations/*.py"))
    described = str(checkout).encode() + b"".join(path.read_bytes() for path in migrations)
    return hashlib.sha256(described).hexdigest()[:10]


def _say(news: str) -> None:
    tqdm.write(news, file=sys.stderr)
