"""The product as pip installs it, away from the checkout."""

import re
import subprocess
import sys

import pytest

from tests.support.raters import HttpRater, answers, hidden_fields, is_task
from tests.support.site import ROOT, Site, output_rows

pytestmark = pytest.mark.install


def install(venv, requirement):
    pip = [sys.executable, "-m", "pip", "--python", venv, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "--constraint", ROOT / "requirements.txt", requirement], check=True)


def site_in(folder, venv):
    folder.mkdir()
    return Site(folder, [venv / "bin/evalsite"])


def rate_and_analyse(site, join_path):
    url = site.serve()
    for name in "ab":
        rater = HttpRater(f"{url}{join_path}?rater={name}")
        task_page = rater.load(hidden_fields(rater.page))
        while is_task(rater.page):
            rater.load(answers(rater.page, 4))
    assets = re.findall(r'"(/static/\S+)"', task_page + rater.load(url=f"{url}/admin/login/"))
    assert {"/static/evalsite/rating.js", "/static/admin/css/base.css"} <= set(assets)
    assert all(rater.load(url=url + asset) for asset in assets)
    assert site.json("analyze", "trial")["judgments"] == 6


def test_a_wheel_does_all_but_generation_and_a_git_url_with_the_extra_does_that_too(tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT]
    subprocess.run(build, check=True)
    install(venv, next(tmp_path.glob("*.whl")))
    with site_in(tmp_path / "wheel", venv) as site:
        site.import_sample()
        refusal = site.run("run_generation", "--corpus=towns", "--systems=cmr+w", ok=False)
        assert 'pip install ".[models]"' in refusal.stderr
        assert site.query("select count(*) from systems_job") == [(0,)]
        site.import_outputs(output_rows(3))
        rate_and_analyse(site, site.launch())

    install(venv, f"evalsite[models] @ git+file://localhost{ROOT}")
    with site_in(tmp_path / "git", venv) as site:
        site.import_sample()
        options = ["--systems=cmr+w,human", "--preset=tiny", "--max-steps=3", "--items=3"]
        site.run("run_generation", "--corpus=towns", "--study=trial", *options)
        rate_and_analyse(site, site.json("launch_study", "trial")["join_path"])
