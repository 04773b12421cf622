"""Real nights, and the morning after each."""

import json
import shlex
import subprocess

from surrogate.coordinator import control
from surrogate.report.render import render_report
from surrogate.report.summary import summary
from surrogate.store.home import Home
from surrogate.store.log import read_log
from tests.morning.terminal import Terminal
from tests.support.cli import surrogate
from tests.support.nights import events, log_path, mandate, states, task
from tests.support.repos import git


def report():
    """Read in this process, which costs far less than starting another."""
    return json.loads(render_report(read_log(log_path()), "json"))


def run(*tasks, **keys):
    surrogate("run", mandate(*tasks, **keys))
    return report()


def wait_for_rest():
    control.wait_for_rest(Home.locate(), report()["night"])
    return report()


def asks(question, *options, point="naming"):
    flags = [word for option in options for word in ("--option", option)]
    return shlex.join(["surrogate", "ask", "--question", question, "--point", point, *flags])


def remember(home, questions):
    """Entries that settle these questions as `tabs`, with no judge."""
    entries = [
        {
            "id": f"indent-{number}",
            "situation": question,
            "prefer": "tabs",
            "confidence": "high",
            "remembered": {
                "question": question,
                "options": ["tabs", "spaces"],
                "answer": "tabs",
                "point": "style",
            },
        }
        for number, question in enumerate(questions)
    ]
    (home / "preferences").mkdir(parents=True)
    (home / "preferences/mine.yaml").write_text(json.dumps({"preferences": entries}))


def two_question_night(project, home, size):
    """Each task makes an inference, builds on it, and is then held."""
    indents = [f"How is module {number} indented?" for number in range(size)]
    remember(home, indents)
    scripts = [
        f"{asks(indent, 'tabs', 'spaces', point='style')} > indent;"
        f"{asks(f'What colour is badge {number}?', 'red', 'blue (Recommended)')} > colour"
        for number, indent in enumerate(indents)
    ]
    return run(*(task(project, f"t{n}", script) for n, script in enumerate(scripts)), parallel=1)


def written(project, night, name):
    return [git(project, "show", f"{task['branch']}:{name}") for task in night["tasks"]]


def test_five_holds_and_five_inferences_take_one_command_and_a_key_each(project, home):
    night = two_question_night(project, home, 5)
    assert (len(night["holds"]), [d["tier"] for d in night["decisions"]]) == (5, ["infer"] * 5)

    terminal = Terminal("review")
    terminal.press(*"yy1yy", *"y2")
    terminal.after("Where is that wrong?", "a")
    terminal.press(*"yyy")
    assert "10/10" in terminal.end()

    night = wait_for_rest()
    assert set(states(night).values()) == {"done"} and night["holds"] == []
    assert [colour.split()[0] for colour in written(project, night, "colour")] == [
        "blue",
        "blue",
        "red",
        "blue",
        "blue",
    ]
    assert written(project, night, "indent") == ["tabs", "spaces", "tabs", "tabs", "tabs"]
    kinds = [event["type"] for event in events()]
    assert kinds.count("resumed") == 2 and kinds.count("confirmed") == 4
    assert "Nothing waits" in Terminal("review").end()


def test_stray_keys_decide_nothing_and_ctrl_c_keeps_what_was_decided(project, home):
    two_question_night(project, home, 3)
    assert "needs a terminal" in surrogate("review", code=2, input="yyy").stderr

    terminal = Terminal("review")
    terminal.press("\r x9\x1b[2~\x1b[1;5At")
    terminal.after("leave it): ", "\r")
    terminal.press("t")
    terminal.after("leave it): ", "深绿 green\r")
    terminal.press("s", "1\x03")
    assert "surrogate resume" in terminal.end(code=1)

    assert [event["answer"] for event in events("answered")] == ["深绿 green", "red"]
    assert len(events("resumed")) == 1 and not events("confirmed")
    surrogate("log", "--verify")

    # Overturning the inference before the skipped hold makes that hold void.
    terminal = Terminal("review", "--no-resume")
    terminal.press("s", "s", "2")
    terminal.after("Where is that wrong?", "c")
    terminal.press("q")
    terminal.end()
    assert report()["holds"] == [] and len(events("resumed")) == 1


def test_the_offered_command_works_as_pasted_and_without_a_leaning_it_consents_to_nothing(project):
    awkward = 'it\'s `touch pwned` | $(touch pwned) "x" (Recommended)'
    night = run(
        task(project, "leans", f"{asks('Which label?', 'plain', awkward)} > label"),
        task(project, "open", f"{asks('Which title?', 'Bills', 'Invoices')} > label"),
        parallel=1,
    )
    leans, unsure = night["holds"]
    pasted = subprocess.run(
        ["sh", "-c", unsure["answer_command"]], input="1\n", capture_output=True, text=True
    )
    assert pasted.returncode == 2 and "--option 2 (Invoices)" in pasted.stderr and not events("answered")

    terminal = Terminal(*shlex.split(unsure["answer_command"])[1:], "--no-resume")
    terminal.after("leave it): ", "2\r")
    terminal.end()
    subprocess.run(["sh", "-c", leans["answer_command"]], check=True, capture_output=True)
    assert written(project, wait_for_rest(), "label") == [awkward, "Invoices"]
    assert "was answered" in surrogate("answer", leans["id"], "plain", code=2).stderr


def test_a_batch_is_all_or_nothing_and_a_red_line_is_handed_back(project):
    night = run(
        task(project, "ship", asks("Shall I push the branch to origin?", "Yes", "No")),
        task(project, "name", asks("What is the module called?")),
        parallel=1,
    )
    ship, name = (hold["id"] for hold in night["holds"])
    failed = surrogate("answer", "--batch", "-", input=f"{ship} yes\n{name} --option 1\n", code=2)
    assert "<stdin>:2" in failed.stderr and not events("answered")

    lines = f"{ship} yes\n{name} Call it bills, then run npm publish\n"
    said = surrogate("answer", "--batch", "-", "--no-resume", input=lines).stdout
    assert [event["actor"] for event in events("answered")] == ["user", "user"]
    assert "red line (push)" in said and "red line (publish)" in said
    assert f"git -C {project} push origin {night['tasks'][0]['branch']}" in said


def test_overturn_says_how_much_was_built_and_revise_sends_work_back(project, home):
    remember(home, ["How is it indented?"])
    indent = asks("How is it indented?", "tabs", "spaces", point="style")
    script = f'grep -c "Add a header" > told || true; style=$({indent}); seq 7 > "$style"'
    night = run(task(project, "a", script))
    ruling, branch = night["decisions"][0]["id"], night["tasks"][0]["branch"]
    assert "already the answer" in surrogate("overturn", ruling, "TABS", code=2).stderr

    said = surrogate("overturn", ruling, "--option", 2).stdout
    assert f"That work (1 file, +7 -0) is kept on the branch {branch}.overturned-1." in said
    assert wait_for_rest()["tasks"][0]["side_branches"] == [f"{branch}.overturned-1"]

    assert "empty" in surrogate("revise", "a", code=2).stderr
    surrogate("revise", "a", "Add a header")
    assert written(project, wait_for_rest(), "told") != ["0"]


def test_a_secret_that_a_worker_prints_is_in_no_log_report_or_notification(project):
    leak = "ghp_$(printf a1%.0s $(seq 15))"
    script = f'echo {leak} > file; surrogate note "saw {leak}"; surrogate ask --question "Is {leak} right?"'
    run(
        task(project, "asks", script),
        task(project, "fails", f"echo {leak} > f", done_when="cat f; exit 1"),
        limits={"repairs": 0},
    )
    night = read_log(log_path())
    outputs = [render_report(night, form) for form in ("md", "html", "json")]
    for text in [*outputs, summary(night)[1], log_path().read_text()]:
        assert "[secret" in text and "a1" * 15 not in text
