"""The live page: how soon an answer shows on another open page, the first load of a long night, and idling.

Needs Chromium and the `browser` extra. Run: python benchmarks/page.py
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright
from report import NIGHT, write_night

from surrogate.store.home import Home

RUNS, EVENTS, IDLE_SECONDS = 5, 10_000, 60
SURROGATE = [sys.executable, "-m", "surrogate", "--home"]


@contextmanager
def served(home: Home) -> Iterator[tuple[psutil.Process, str]]:
    command = [*SURROGATE, str(home.root), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield psutil.Process(server.pid), server.stdout.readline().strip()
        finally:
            server.terminate()


def held_night(folder: Path) -> Home:
    """A real night at rest, with one held task for each run."""
    git = ["git", "-C", str(folder), "-c", "user.name=B", "-c", "user.email=b@example.invalid"]
    subprocess.run([*git, "init", "-q", "shop"], check=True)
    subprocess.run([*git, "-C", "shop", "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    ask = "surrogate, ask, --option, red, --option, blue, --question"
    tasks = "".join(
        f"- {{project: {folder}/shop, goal: Badge {n}, agent: {{command: [{ask}, Colour {n}]}}}}\n"
        for n in range(RUNS)
    )
    (folder / "mandate.yaml").write_text(f"judge: none\nsandbox: off\ntasks:\n{tasks}")
    run = [*SURROGATE, str(folder / "home"), "run", str(folder / "mandate.yaml")]
    subprocess.run(run, check=True, capture_output=True)
    return Home(folder / "home")


def answer_to_other_page(browser: Browser, link: str) -> Iterator[float]:
    one, other = (browser.new_context().new_page() for _ in range(2))
    one.goto(link)
    other.goto(link)
    for _ in range(RUNS):
        # Long enough for the night to come to rest again, which is the slower way in.
        one.wait_for_timeout(5_000)
        hold = one.locator(".card.hold").first.get_attribute("id")
        began = time.perf_counter()
        one.locator(f"#{hold} button.option").first.dispatch_event("click")
        while other.locator(f"#{hold}").count():
            time.sleep(0.01)
        yield time.perf_counter() - began
    one.close()
    other.close()


def first_load(browser: Browser, home: Home, route: str) -> Iterator[float]:
    """Each from a server that has just printed its address."""
    for _ in range(RUNS):
        page = browser.new_page()
        with served(home) as (_, link):
            began = time.perf_counter()
            page.goto(f"{link}#{route}")
            while not page.locator(f'[id="view-{route}"]').count():
                time.sleep(0.01)
            yield time.perf_counter() - began
            page.close()


def idle(browser: Browser, server: psutil.Process, link: str) -> str:
    """With one page open."""
    page = browser.new_page()
    page.goto(link)
    page.wait_for_timeout(5_000)
    share = server.cpu_percent(IDLE_SECONDS)
    page.close()
    return f"{share:.1f}% of a core, {server.memory_info().rss / 1e6:.0f} MB"


def spread(seconds: Iterator[float]) -> str:
    times = list(seconds)
    return f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        with served(held_night(Path(name))) as (server, link):
            print("An answer shows on another page:", spread(answer_to_other_page(browser, link)))
            print("Idle after those answers:", idle(browser, server, link))
        write_night(long := Home(Path(name, "long")), EVENTS, rulings_only=False)
        print(f"First screen, {EVENTS:,} events:", spread(first_load(browser, long, "/")))
        print("That night's own view:", spread(first_load(browser, long, f"/night/{NIGHT}")))
        with served(long) as (server, link):
            print("Idle with that night:", idle(browser, server, link))


if __name__ == "__main__":
    main()
