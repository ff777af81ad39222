from playwright.sync_api import expect

from tests.support.browsing import sign_in
from tests.support.site import wait_until


def test_a_job_is_started_watched_cancelled_and_resumed_in_the_browser(site, browser):
    site.import_sample()
    site.add_admin()
    page = sign_in(browser, site.serve() + "/jobs/new/")
    page.get_by_label("cmr", exact=True).check()
    page.get_by_label("Corpus").select_option("towns")
    page.get_by_label("Preset").select_option("tiny")
    page.get_by_label("Max steps").fill("260")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="train cmr").click()

    wait_until(lambda: site.query("select 1 from systems_job where done > 20"))
    page.reload()
    expect(page.get_by_text("Time left")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".chart svg")).to_be_visible()
    assert site.query("select distinct state from systems_job") == [("cancelled",)]

    page.get_by_role("button", name="Resume").click()
    wait_until(lambda: site.query("select distinct state from systems_job") == [("done",)])
    page.reload()
    page.get_by_role("link", name="Responses").click()
    expect(page.locator(".judged").first.locator(".response")).to_have_count(2)
    page.get_by_role("link", name="attention").first.click()
    expect(page.locator(".chart svg")).to_contain_text("Attention (%)")
    assert "is" in page.locator(".chart text").all_text_contents()
