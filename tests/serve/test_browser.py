"""The live page in real Chromium."""

import shutil
import sys
from importlib.util import find_spec

import pytest

from surrogate.core.night import events as ev
from surrogate.core.question import Question, Ruling
from surrogate.core.work import UnaskedDecision
from tests.morning.nights import busy_night
from tests.support.cli import ROOT, eventually, needs, surrogate
from tests.support.nights import ASK, events, report, run, states, task
from tests.support.repos import git

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
AXE = ROOT / ".tools/node_modules/axe-core/axe.min.js"
PHONE, LAPTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 800}
MARKUP = "<img src=x onerror=alert(1)> <b>bold</b>"

pytestmark = [
    needs(CHROMIUM and AXE.exists() and find_spec("playwright"), "Chromium, Playwright and axe-core"),
    pytest.mark.skipif(
        sys.platform == "darwin" and not CHROMIUM, reason="CI installs Chromium on Linux only"
    ),
]


@pytest.fixture
def tab():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    errors = []
    with sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=quiet)

        def opened(served, size, **options):
            page = browser.new_context(viewport=size, **options).new_page()
            page.set_default_timeout(90_000)
            page.on("pageerror", errors.append)
            page.on("request", lambda sent: sent.url.startswith(served.address) or errors.append(sent.url))
            page.goto(served.link)
            return page

        yield opened
        browser.close()
    assert not errors


def shows(locator, text):
    from playwright.sync_api import expect

    expect(locator).to_contain_text(text)


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def go(page, route):
    page.evaluate("route => location.hash = route", route)
    page.wait_for_selector(f'[id="view-{route}"]')


def assert_accessible(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    assert not [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in found]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_whole_morning(serve, tab, project, home):
    (home / "preferences").mkdir(parents=True)
    export = "echo 'def export(rows):' > export.py; seq 500 > rows.txt"
    export += "; if grep -q 'line 1 of export.py: Name it'; then touch named; fi"
    night = run(
        task(project, "badge", f"{ASK} > colour.txt"),
        task(project, "footer", "surrogate ask --question 'What does the footer say?' > footer.txt"),
        task(project, "export", export, verify="quick"),
        parallel=3,
    )
    assert states(night)["export"] == "done"
    served, badge, footer = serve(), *(f"#{h['id']}" for h in sorted(night["holds"], key=lambda h: h["task"]))
    phone, laptop = tab(served, PHONE, has_touch=True), tab(served, LAPTOP)
    shows(phone.locator("h1"), "2 questions wait for you")
    assert phone.locator("button.option, textarea").first.bounding_box()["y"] < PHONE["height"] / 1.5

    # What is being typed on one screen outlasts an answer on the other, and a restart of the server.
    laptop.locator(f"{footer} textarea").fill("شكرًا لتسوقكم")
    phone.locator(badge).get_by_role("button", name="blue").tap()
    shows(laptop.locator("h1"), "1 question waits for you")
    press(phone, "Remember for this project")
    shows(phone.locator("#notice"), "Remembered")
    assert "blue" in surrogate("prefs", "list").stdout
    served.end()
    shows(laptop.locator("#offline"), "Connection lost")
    serve("--port", served.address.rpartition(":")[2])
    laptop.wait_for_selector("#offline", state="hidden")
    laptop.keyboard.press("Control+Enter")
    shows(phone.locator("h1"), "3 tasks are ready to take")

    # A long file is folded, and a comment on a line, made by keyboard, goes back to the worker.
    laptop.get_by_role("link", name="export", exact=True).click()
    shows(laptop.locator(".file .keyword"), "def")
    laptop.locator('[data-path="rows.txt"] summary').click()
    shows(laptop.locator('[data-path="rows.txt"] .line').last, "500")
    laptop.get_by_role("button", name="Comment on line 1", exact=True).first.press("Enter")
    laptop.keyboard.type("Name it for what it writes")
    laptop.locator('[data-path="rows.txt"] summary').click()
    assert_accessible(laptop)
    press(laptop.locator(".line-comment"), "Send it back")
    shows(laptop.locator("#diff"), "named")
    shows(laptop.locator(".title"), "done")

    go(phone, f"/night/{night['night']}")
    press(phone, "Take all finished work")
    shows(phone.locator("#notice"), "Taken onto a new branch")
    go(phone, "/")
    shows(phone.locator("h1"), "Nothing needs you")
    (branch,) = {done["taken"] for done in report()["tasks"]}
    assert git(project, "show", f"{branch}:colour.txt", f"{branch}:footer.txt") == "blue\nشكرًا لتسوقكم"


def test_a_running_task_shows_its_activity_and_can_be_corrected_and_dropped(serve, tab, project):
    night = run(task(project, "badge", "echo Drawing the badge; sleep 200", setup="exit 3"))
    page = tab(serve(), PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="correct its commands").click()
    press(page, "Correct its commands")
    page.get_by_label("Set-up").fill("true")
    press(page, "Save and try again")
    try:
        shows(page.locator("#activity"), "Drawing the badge")
        shows(page.locator(".doing"), "Working")
        press(page, "Drop this task")
        shows(page.locator(".title"), "dropped")
    finally:
        surrogate("stop", "--night", night["night"])
    assert states(report()) == {"badge": "dropped"}


def test_every_view_is_accessible_and_rulings_are_settled_in_chinese(serve, tab, home):
    script = busy_night()
    found = UnaskedDecision(
        question="Is a KB 1000 bytes?", chosen="1024", options=("1024", "1000"), file="a.py", quote=MARKUP
    )
    asked, built = (
        Question(text=found.question, options=found.options),
        Ruling(tier="infer", answer="1024", reason=""),
    )
    script.add(
        ev.Ruled(task="search", id="uqx-90", kind="decision", unasked=found, question=asked, ruling=built)
    )
    several = script.rule("refunds", MARKUP, ["א", MARKUP, "c"], tier="hold", multiple=True)
    # Stopped, so that a night whose project is not there has nothing to run.
    script.add(ev.StopRequested()).save(home)
    served, night = serve(), f"/night/{script.id}"
    for size, scheme, routes in (
        (LAPTOP, "light", ("/", night)),
        (PHONE, "dark", ("/nights", f"{night}/task/search", "/")),
    ):
        page = tab(served, size, color_scheme=scheme)
        for route in routes:
            go(page, route)
            assert_accessible(page)
    assert (
        not page.locator("main img").count() and page.locator(f"#{several} .question").inner_text() == MARKUP
    )

    press(page, "中文")
    shows(page.locator("h1"), "4 个问题等你决定")
    assert "替身早报" in (home / "state" / f"report-{script.id}.html").read_text()
    press(page.locator(".card.to_review", has_text="pandas"), "确认")
    eventually(lambda: events("confirmed"))
    press(page.locator("#uqx-90"), "更改")
    press(page.locator("#uqx-90"), "1000")
    for box in (0, 2):
        page.locator(f"#{several} input").nth(box).check()
    press(page.locator(f"#{several}"), "发送所选")
    shows(page.locator("h1"), "3 个问题等你决定")
    assert eventually(lambda: events("overturned"))[0]["answer"] == "1000"
    assert events("answered")[0]["answer"] == ["א", "c"]
