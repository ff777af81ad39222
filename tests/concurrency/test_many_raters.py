from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.support.raters import HttpRater, hidden_fields, is_task, prefers_good
from tests.support.site import output_rows

RATERS, TASKS = 12, 30


def test_twelve_raters_who_submit_everything_twice_fill_the_quota_exactly(site):
    site.import_outputs(output_rows(TASKS))
    path = site.launch()
    link = site.serve("--processes=4") + path
    start = Barrier(RATERS)

    def rate(number):
        rater = HttpRater(f"{link}?rater=r{number}")
        fields = hidden_fields(rater.page)
        start.wait()
        with ThreadPoolExecutor(2) as clicks:
            while fields:
                list(clicks.map(rater.load, [fields] * 2, [rater.url] * 2))
                fields = prefers_good(rater.page) if is_task(rater.load()) else None

    with ThreadPoolExecutor(RATERS) as pool:
        list(pool.map(rate, range(RATERS)))

    rows = [r for r in site.rows("export_study", "trial", "--all") if r["criterion"] == "Relevance"]
    assert {(row["status"], row["rating"]) for row in rows} == {("counted", "5")}
    sides = Counter((row["item"], row["shown_first"]) for row in rows)
    assert list(sides.values()) == [2] * (2 * TASKS)
    assert len({(row["item"], row["rater"]) for row in rows}) == 4 * TASKS
    assert site.query("select count(*) from raters_rater") == [(RATERS,)]
