"""The page, in a real Chromium, served by the real command. Each test has a user of its own."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from triaxis import Memory

pytestmark = pytest.mark.xdist_group("page")

VIEWS = ["Recall", "Facts", "Conflicts", "Timeline", "Graph", "Domains", "Predictions", "Activity"]
MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b>'
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 30_000


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("There is no Chromium on the PATH.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    """The store, and the address that `triaxis ui` opens for it."""
    folder = tmp_path_factory.mktemp("store")
    command = [sys.executable, "-m", "triaxis_cli", "ui", "--store", folder]
    with (
        Memory(folder, settings={"worker": False, "vector_index": None}) as memory,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"BROWSER": "echo"}) as server,
    ):
        try:
            memory.add("Hello.", user_id="a newcomer")
            printed, opened = server.stdout.readline(), server.stdout.readline()
            assert printed == opened
            yield memory, opened.strip()
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture
def page(browser, served):
    """A page that may throw nothing, break no policy and ask no other host."""
    with browser.new_context(locale="en-GB") as context:
        page, problems = context.new_page(), []
        origin = served[1].partition("#")[0]
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or problems.append(line.text))
        page.on("request", lambda request: request.url.startswith(origin) or problems.append(request.url))
        yield page
    assert problems == []


@pytest.fixture
def look(page, served, request):
    """Give the test's user some messages, and open a view of them."""
    memory, url = served

    def look(view, messages, user=request.node.originalname):
        memory.add(messages, user_id=user, wait=True)
        page.goto(url)
        page.get_by_label("User").select_option(user)
        go(page, view)

    return look


def go(page, view):
    page.get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    expect(page.locator("[aria-busy]")).to_have_count(0)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).first.click()


def ask(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


def rows(page):
    return page.locator("main .list > .row")


def test_find_a_wrong_fact_correct_it_and_see_recall_change(page, look):
    look("Recall", ["Hello there! I live in Ghent.", "I keep bees."])
    ask(page, "Where do I live?")
    expect(rows(page).first).to_contain_text("Ghent")

    go(page, "Facts")
    page.get_by_label("Search").fill("ghent")
    expect(rows(page)).to_have_count(1)
    press(page, "Sources")
    expect(page.locator("blockquote")).to_contain_text("Hello there! I live in Ghent.")
    press(page, "Correct")
    page.get_by_label("What is right?").fill("I live in Porto")
    press(page, "Save")
    expect(page.get_by_text("No fact has these words")).to_be_visible()
    page.get_by_label("Include history").check()
    expect(rows(page)).to_contain_text("Replaced by I live in Porto")

    go(page, "Recall")
    expect(rows(page).first).to_contain_text("I live in Porto")
    expect(page.get_by_role("region", name="Exact context")).to_contain_text("I live in Porto")
    expect(rows(page).filter(has_text="Ghent").first).to_contain_text("superseded")


def test_recall_shows_shares_and_times_and_takes_feedback(page, look):
    look("Recall", ["The boiler was serviced on Monday.", "I keep bees."])
    ask(page, "boiler")
    expect(rows(page).first.locator(".legend")).to_contain_text("keyword +")
    for part in ("embed", "vector", "keyword"):
        expect(page.get_by_role("region", name="Time").locator("tr", has_text=part)).to_contain_text(" ms")
    press(page, "Helpful")
    expect(page.get_by_role("status")).to_contain_text("Its weight is now 1.")


def test_markup_stays_text_in_every_view(page, look):
    said = [f"I like {MARKUP}.", "When I'm stressed I go running.", "I live in Ghent."]
    look("Recall", [{"role": "user", "content": text, "name": MARKUP, "session_id": MARKUP} for text in said], MARKUP)
    ask(page, MARKUP)
    showing = []
    for view in VIEWS:
        go(page, view)
        if view in ("Facts", "Timeline"):
            press(page, "Sources")
            expect(page.locator("blockquote")).to_contain_text(MARKUP)
        if "<img" in page.locator("main").inner_text():
            showing.append(view)
        expect(page.locator("body img, body b")).to_have_count(1)  # the logo
    assert set(showing) >= {"Recall", "Facts", "Timeline", "Graph", "Predictions"}
    assert page.evaluate("window.ran") is None


def test_a_conflict_is_resolved(page, look):
    look("Conflicts", ["My birthday is on 4 May.", "My birthday is on 5 April."])
    expect(page.get_by_role("link", name="Conflicts")).to_have_text("Conflicts1")
    press(page, "Keep this")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    expect(page.get_by_role("link", name="Conflicts")).to_have_text("Conflicts")
    go(page, "Facts")
    expect(rows(page).locator(".said")).to_have_text(["My birthday is on 4 May"])


def test_forgetting_is_previewed_and_can_be_called_off(page, look):
    look("Timeline", ["I sail.", "I have asthma."])
    press(page, "Forget")
    expect(page.get_by_role("dialog")).to_contain_text("I have asthma.")
    press(page, "Cancel")
    go(page, "Facts")
    go(page, "Timeline")
    expect(rows(page)).to_have_count(2)
    page.get_by_label("Forget a topic").fill("asthma")
    press(page, "Preview")
    press(page, "Erase")
    expect(rows(page).locator(".said")).to_have_text(["I sail."])
    go(page, "Activity")
    page.locator("main").get_by_label("Show").select_option("Erasures")
    expect(rows(page)).to_contain_text(["messages: 1"])
    press(page, "Run the queue now")
    expect(page.get_by_role("status")).to_have_text("Done.")


def test_long_lists_are_paged_and_domains_are_mapped(page, look):
    topics = ["How long should sourdough loaf {} bake in the oven?", "Which platform does night train {} leave from?"]
    look("Timeline", [topic.format(number) for topic in topics for number in range(35)])
    expect(rows(page)).to_have_count(50)
    press(page, "Show more")
    expect(rows(page)).to_have_count(70)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
    go(page, "Domains")
    for bubble in (0, 1):
        word = page.locator(".choice text").nth(3 * bubble).text_content()
        page.locator(".choice").nth(bubble).press("Enter")
        expect(rows(page).first).to_contain_text(word, ignore_case=True)


def test_the_graph_leads_to_mentions(page, look):
    look("Graph", ["I live in Ghent.", "I work at Philips."])
    expect(page.locator(".link")).to_have_count(2)
    page.get_by_role("group", name="Relations").get_by_role("button", name="Philips").press("Enter")
    expect(page.get_by_role("region", name="Mentions")).to_contain_text("I work at Philips.")


def test_an_outcome_reaches_the_calibration_plot(page, look):
    look("Predictions", "When I'm stressed I go running.")
    expect(page.get_by_text("No prediction has been checked yet.")).to_be_visible()
    press(page, "It happened")
    expect(page.get_by_role("img", name="Hit rate by confidence").locator("circle")).to_have_count(1)


def test_a_fact_is_corrected_by_keyboard_alone(page, look):
    look("Facts", "I live in Ghent.")
    for key in ["/", "Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    page.keyboard.type(" \n")
    expect(page.get_by_role("alert")).to_contain_text("must not be empty")
    page.keyboard.type("Porto\n")
    expect(rows(page).locator(".said")).to_have_text(["Porto"])


def test_the_token_leaves_the_address_and_survives_a_reload(page, served):
    page.goto(served[1].partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("needs a token")
    page.goto(served[1])
    go(page, "Facts")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Facts")
    page.go_back()
    assert "token" not in page.url


def test_empty_views_and_a_lost_server_are_explained(page, look):
    look("Facts", "Hello.")
    for view in ("Facts", "Conflicts", "Graph", "Domains", "Predictions"):
        go(page, view)
        expect(page.locator(".empty")).to_be_visible()
    page.context.set_offline(True)
    go(page, "Timeline")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    press(page, "Try again")
    expect(rows(page)).to_have_count(1)
