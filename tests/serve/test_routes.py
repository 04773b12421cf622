"""The server's routes and who may use them, and the saved page beside it."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.morning.nights import Script, busy_night
from tests.morning.terminal import PAGE_OFFER, Terminal
from tests.support.cli import eventually, surrogate
from tests.support.nights import ASK, begin, events, invoke, mandate, run_here, states, task, wait_for_rest


def test_of_two_answers_at_once_one_counts_and_the_task_goes_on(serve, project):
    night = run_here(task(project, "badge", f"{ASK} > colour.txt"))
    page, path = serve(), f"/api/holds/{night['holds'][0]['id']}/answer"
    assert page.ask("/api/holds").json() == json.loads(invoke("holds", "--json"))
    assert page.ask(f"/api/nights/{night['night']}").json() == night
    wrong = (
        {},
        {"answer": " \n"},
        {"option": 3},
        {"option": True},
        {"option": [1, 2]},
        {"option": 1, "answer": "x"},
        [],
    )
    assert [page.ask(path, body).status_code for body in wrong] == [422] * len(wrong)
    assert page.ask(path, {"answer": "x" * 1_100_000}).status_code == 413
    assert page.ask("/api/holds/zzz-9/answer", {"option": 1}).status_code == 404
    assert page.ask("/api/nights/1999-01-01").status_code == 404 and not events("answered")

    with ThreadPoolExecutor() as tabs:
        replies = list(tabs.map(lambda option: page.ask(path, {"option": option}), (1, 2)))
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    eventually(lambda: events("verified"))
    (answered,) = events("answered")
    assert (answered["channel"], answered["sender"], states(wait_for_rest())) == (
        "page",
        "127.0.0.1",
        {"badge": "done"},
    )


def test_every_route_needs_the_token_our_name_and_our_origin(serve, home):
    script = busy_night()
    script.save(home)
    page, hold = serve(), script.night.all_holds()[0].id
    reads = ("/", "/view", "/api/holds", f"/api/nights/{script.id}", f"/diff/{script.id}/csv-export")
    for path, body in [*((path, None) for path in reads), (f"/api/holds/{hold}/answer", {"option": 1})]:
        assert page.ask(path, body, Authorization="").status_code == 401
        assert page.ask(path, body, Authorization="Bearer wrong").status_code == 401
        assert page.ask(path, body, Host="elsewhere.example").status_code == 403
        assert page.ask(path, body, Origin="http://127.0.0.1:1").status_code == 403
    assert not events("answered") and page.address.startswith("http://127.0.0.1:")
    first = requests.get(page.link, timeout=90)
    assert "default-src 'none'" in first.headers["Content-Security-Policy"] and not first.cookies
    assert not any(page.token.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())

    second = surrogate("serve", "--revoke").stdout.splitlines()[0]
    assert (
        requests.get(page.link, timeout=90).status_code,
        requests.get(second, timeout=90).status_code,
    ) == (401, 200)
    assert "cannot listen" in surrogate("serve", "--port", page.address.rpartition(":")[2], code=1).stderr
    surrogate("serve", "--stop")
    assert page.process.wait() == 0


def test_a_worker_cannot_answer_even_if_it_is_given_the_token(serve, project):
    hold = run_here(task(project, "badge", ASK))["holds"][0]["id"]
    page = serve()
    code = (
        f"import requests; print(requests.post('{page.address}/api/holds/{hold}/answer', "
        f"json={{'option': 1}}, headers={{'Authorization': 'Bearer {page.token}'}}).status_code)"
    )
    night = run_here(task(project, "other", "") | {"agent": {"command": [sys.executable, "-c", code]}})
    assert night["tasks"][0]["summary"] == "403" and len(page.ask("/api/holds").json()) == 1


def test_a_changed_log_is_shown_and_an_unreadable_one_hides_no_other(serve, home):
    path, page = busy_night().save(home), serve()
    assert "was changed or damaged" not in page.ask("/view").text
    path.write_bytes(path.read_bytes().replace(b"keep two", b"keep ten"))
    Script("other", night="2026-03-15").save(home).write_text("not a log\n")
    shown = page.ask("/view").text
    assert shown.count("was changed or damaged") == 2 and "negative invoice" in shown
    assert "was changed or damaged" in invoke("report", "--format", "html", "--night", "2026-03-14")


def test_the_saved_page_keeps_up_names_other_nights_and_follows_the_language(project, home, tmp_path):
    earlier = run_here(task(project, "badge", ASK))
    (home / "config.yaml").write_text("lang: 中文\n")
    waits = task(
        project, "footer", f"surrogate note 'Half way'; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    )
    running, saved = begin("run", mandate(waits)), home / "state" / f"report-{earlier['night']}.2.html"
    try:
        eventually(lambda: saved.exists() and "Half way" in saved.read_text())
    finally:
        (tmp_path / "go").touch()
        running.communicate()
    mention = f'href="report-{earlier["night"]}.html'
    assert mention in saved.read_text() and "替身早报" in saved.read_text()
    invoke("answer", earlier["holds"][0]["id"], "red", "--no-resume")
    assert mention not in saved.read_text()


def test_start_offers_the_page_with_a_code_and_review_opens_a_diff(project, home):
    home.mkdir()
    (home / "config.yaml").write_text("page: {port: 0}\n")
    night = mandate(task(project, "badge", f"echo round > badge.txt; {ASK}"))
    terminal = Terminal("start", "--mandate", night, "--no-rehearsal", "--no-foresight")
    terminal.after("Start it now", "n\n")
    terminal.after("Start the night?", "y\n")
    terminal.after(PAGE_OFFER, "\n")
    try:
        screen = terminal.end()
        (link,) = [line for line in screen.splitlines() if "token=" in line]
        wait_for_rest()
        assert "█▄" in screen and "Which colour" in requests.get(link, timeout=90).text
    finally:
        surrogate("serve", "--stop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAGER", "cat")
        review = Terminal("review")
    review.press("d", "q")
    assert "+round" in review.end()
