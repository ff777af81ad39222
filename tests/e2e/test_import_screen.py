"""The import screen in a browser, with no command after `serve`."""

import csv

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from generation.data.corpus_files import prepare_files
from tests.e2e.test_accessibility import PHONE, WCAG
from tests.support.browsing import LAPTOP, sign_in, submit
from tests.support.saved_ratings import FILES

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def signed_in(new_site, browser):
    with new_site() as site:
        site.add_admin()
        address = site.serve()
        yield sign_in(browser, f"{address}/import/"), address


def upload(signed_in, kind, files):
    page, address = signed_in
    page.goto(f"{address}/import/")
    page.get_by_role("link", name=kind, exact=True).click()
    page.get_by_label("Files").set_input_files(files)
    submit(page, "Upload and preview")
    return page


def figures(page):
    return [row.split("\t") for row in page.locator(".sums tbody tr").all_inner_texts()]


def assert_usable_on_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert Axe().run(page, options=WCAG).response["violations"] == []
    page.set_viewport_size(LAPTOP)


def test_a_qualtrics_export_is_mapped_and_its_results_are_read(signed_in):
    page = upload(signed_in, "Ratings", FILES / "qualtrics-three-headers.csv")
    expect(page.get_by_role("alert")).to_contain_text("no column names the items")
    page.get_by_label("Role of ResponseId").select_option(label="rater")
    page.get_by_label("Parts of the headings").fill("{item}_{system}")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert [row[1:] for row in figures(page)] == [["alder", "12", "3.67"], ["birch", "12", "2.42"]]
    assert_usable_on_a_phone(page)

    page.get_by_label("Name of the study").fill("survey")
    submit(page, "Import")
    assert page.url.endswith("/studies/survey/")
    for text in ("3.67", "2.42", "Left out: 6 ratings in previews"):
        expect(page.locator("main")).to_contain_text(text)


def test_dstc7s_own_files_of_ratings_give_the_published_means(signed_in, reference_data):
    folder = reference_data / "ratings/dstc7"
    page = upload(signed_in, "Ratings", sorted(folder.glob("dstc7-task2-*.tsv")))
    page.get_by_text("More options").click()
    page.get_by_label("Rename systems").fill("TeamEC=TeamCE")
    submit(page, "Update the preview")
    means = {f"mean {system} {criterion}": mean for criterion, system, _, mean in figures(page)}
    with (folder / "published.csv").open() as file:
        published = {row["figure"]: float(row["published"]) for row in csv.DictReader(file)}
    published = {name: mean for name, mean in published.items() if name.startswith("mean ")}
    assert published
    assert {name: float(means[name]) for name in published} == pytest.approx(published, abs=0.0051)
    expect(page.locator(".example").first).to_contain_text("Context")

    page.get_by_label("Name of the study").fill("dstc7")
    page.set_default_timeout(120_000)
    submit(page, "Import")
    expect(page.locator("main")).to_contain_text("Ratings imported: 66,000.")

    # So large a study's results take a while, and the wait mustn't close a menu.
    page.get_by_text("Download", exact=True).click()
    page.get_by_role("link", name="Show the results").wait_for()
    expect(page.get_by_role("link", name="Judgments (CSV)")).to_be_visible()
    page.goto(f"{signed_in[1]}/studies/dstc7/tasks/#end")
    page.get_by_text("most disputed first").wait_for()
    assert page.url.endswith("#end")


def test_dstc7s_own_files_of_dialogues_are_given_their_splits(signed_in, reference_data):
    folder = reference_data / "corpora/dstc7_sample"
    files = sorted(folder.glob("*/*"))
    page = upload(signed_in, "Corpus", files)
    expect(page.locator("#outcome")).to_contain_text("80/10/10")
    for file in files:
        if ".convos." in file.name:
            split = file.parent.name.replace("dev", "valid")
            page.get_by_label(f"Role of {file.name}").select_option(label=split)
    submit(page, "Preview with these roles")
    expect(page.locator("#outcome")).to_contain_text("Split by the corpus's own splits")
    sizes = {split: int(dialogues) for split, dialogues, *_ in figures(page)}
    in_folders = prepare_files(folder).dialogues.sizes()
    assert sizes == in_folders
    assert_usable_on_a_phone(page)

    page.goto(f"{signed_in[1]}/import/")
    assert_usable_on_a_phone(page)
    page.get_by_role("link", name=files[0].name).click()
    page.get_by_label("Name of the corpus").fill("reddit")
    submit(page, "Import")
    expect(page.locator("main")).to_contain_text(f"reddit: {sizes['train']} train, ")
