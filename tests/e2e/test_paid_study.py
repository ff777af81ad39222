"""Whole studies in a real browser, with simulated raters."""

import re
from urllib.parse import urlencode

import pytest

from tests.support.browsing import new_page, press_keys, sign_in, start_rating, submit
from tests.support.prolific import TOKEN, FakeProlific
from tests.support.raters import answers, instructed, is_task
from tests.support.workbooks import workbook

ITEMS = 14


def rate(page, choose, most=100):
    for _ in range(most):
        if not is_task(page.content()):
            return
        chosen = choose(page.content())
        press_keys(page, chosen["q1"], chosen["q2"])


def prefers_ours(page):
    first = re.search(r'class="reply".*?<p class="text[^>]*>(\w+)', page, re.S)[1]
    return answers(page, 5 if first == "Good" else 2) | instructed(page)


def upload(browser, site, path, name):
    site.add_admin()
    page = sign_in(browser, site.without_workers().serve())
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name of the study").fill(name)
    page.get_by_label("A file of outputs").set_input_files(path)
    submit(page, "Continue")
    return page


def open_tab(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation", name="This study").get_by_role("link", name=name).click()


def test_from_a_workbook_through_prolific_to_results_and_approval(site, browser, tmp_path):
    rows = [[f"About topic{i}?", f"Good on topic{i}.", "I don't know."] for i in range(ITEMS)]
    rows = [["Outputs, final"], ["Context", "ours", "baseline"], *rows, ["Hm?", "Oh shit.", "No."]]
    with FakeProlific() as panel:
        site.env |= {"EVALSITE_PROLIFIC_URL": panel.url, "PROLIFIC_API_TOKEN": TOKEN}
        staff = upload(browser, site, workbook(tmp_path, Outputs=rows), "paid")
        submit(staff, "Save and continue")
        staff.get_by_label("Title").fill("Which reply is better?")
        submit(staff, "Save and continue")
        staff.get_by_label("Judgments per task").fill("2")
        staff.get_by_label("Stop early").uncheck()
        submit(staff, "Save and continue")
        staff.get_by_label("Recruitment").select_option("prolific")
        staff.get_by_text("Panels and codes").click()
        staff.get_by_label("Prolific signed").check()
        submit(staff, "Save and continue")
        submit(staff, "Save and continue")
        assert "Items left out for offensive words: 1." in staff.inner_text("main")
        assert re.search(r"Judgments\s+28\s+Raters needed\s+2", staff.inner_text("main"))

        staff.get_by_role("link", name="Preview as a rater").click()
        submit(staff, "I agree")
        press_keys(staff, 3, 3)
        staff.get_by_role("link", name="Back to the study").click()
        assert site.query("select count(*) from studies_participation") == [(0,)]
        submit(staff, "Launch")
        open_tab(staff, "Recruiting")
        submit(staff, "Create the draft on Prolific")
        (draft,) = panel.studies
        link = draft["external_study_url"].partition("?")[0]
        codes = {code["code_type"]: code["code"] for code in draft["completion_codes"]}

        def arrive(name):
            return start_rating(browser, f"{link}?{urlencode(panel.entry(name, link))}")

        def leave(page, name, outcome):
            way_back = page.get_by_role("link", name="Return to Prolific").get_attribute("href")
            assert way_back.endswith(f"?cc={codes[outcome]}")
            panel.set_status(name, "AWAITING REVIEW")

        rate(first := arrive("careful"), prefers_ours)
        leave(first, "careful", "COMPLETED")
        rate(careless := arrive("careless"), lambda page: answers(page, 4))
        leave(careless, "careless", "FAILED_ATTENTION_CHECK")
        rate(arrive("leaver"), prefers_ours, most=ITEMS // 2)
        panel.set_status("leaver", "RETURNED")
        submit(staff, "Sync submissions now")
        open_tab(staff, "Dashboard")
        assert re.search(r"14 of 28.*Excluded\s+2", staff.inner_text("#live"), re.S)
        rate(second := arrive("replacement"), prefers_ours)
        leave(second, "replacement", "COMPLETED")
        staff.get_by_text("The study is full").wait_for()  # with no reload

        open_tab(staff, "Results")
        assert "We analysed 28 judgments" in staff.inner_text("main")
        assert "ours" in staff.locator(".claim").first.inner_text()
        open_tab(staff, "Payments")
        with staff.expect_download() as download:
            staff.get_by_role("link", name="Download the approval list").click()
        assert download.value.path().read_text() == "careful\nreplacement\n"
        submit(staff, "Approve on Prolific")
        submit(staff, "Approve and pay")
        paid = [
            s["participant_id"] for s in panel.submissions.values() if s["status"] == "APPROVED"
        ]
        assert paid == ["careful", "replacement"]


@pytest.mark.once
def test_the_second_papers_questionnaire_on_whole_conversations(site, browser, tmp_path):
    rows = [
        [f"talk-{talk}", turn, f"Question {turn}?", f"Good {turn}.", f"Poor {turn}.", "A help desk"]
        for talk in (1, 2)
        for turn in (1, 2, 3)
    ]
    header = ["Item", "Turn", "Question", "stateful", "lstm", "Note"]
    staff = upload(browser, site, workbook(tmp_path, Talks=[header, *rows]), "talks")
    staff.get_by_label("Questionnaire: every rater scores").check()
    submit(staff, "Save and go to the review")
    submit(staff, "Launch")
    link = staff.inner_text("dd.copyable")

    for name in "abcd":
        page = start_rating(browser, link.replace("=ID", f"={name}"))
        assert page.locator(".turn").count() == 6
        assert page.get_by_text("A help desk").is_visible()
        rate(page, lambda html: {"q1": 4, "q2": 5 if "Good 1" in html else 2})
        assert "You finished 4 tasks" in page.inner_text("main")
    late = new_page(browser)
    late.goto(link)
    assert late.inner_text("h1") == "This study is full"
    open_tab(staff, "Results")
    assert re.search(r"stateful.*4\.50.*lstm.*3\.00", staff.inner_text("main"), re.S)
