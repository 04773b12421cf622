import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import surrogate as package
from surrogate.core.preferences import Library, Preference, Remembered
from surrogate.store import library_reader
from surrogate.store.home import Home
from surrogate.store.library import add_entries, load_library, read_library
from surrogate.store.settings import Settings, load_settings
from tests.support.cli import SHARED, needs_shared, surrogate, surrogate_json

NEW = Preference(id="new", situation="Naming: files", prefer="no")
FILE = "home/preferences/library.yaml"


def entry(name):
    return f"preferences:\n  - {{id: {name}, situation: s, prefer: p}}\n"


def test_all_files_count_in_order_and_no_home_is_an_empty_library(saved, home):
    assert load_library(Home(home)) == Library()
    for name, text in {"b.yml": entry("b"), "a.yaml": entry("a"), "c.yaml": "", ".#a.yaml": "["}.items():
        saved(text, f"home/preferences/{name}")
    assert [found.id for found in load_library(Home(home)).entries] == ["a", "b"]


def test_duplicate_ids_name_both_places(saved, refused, home):
    first, second = saved(entry("x"), "home/preferences/a.yaml"), saved(entry("x"), "home/preferences/b.yaml")
    (problem,) = refused(load_library, Home(home))
    assert str(problem).startswith(f"{second}:2: duplicate id `x`: the entry at {first}:2")


def test_a_mistyped_exception_is_not_dropped(saved, refused):
    path = saved("preferences:\n- situation: s\n  prefer: p\n  unles: u\n  confidence: 0.9\n", "l.yaml")
    assert [(p.line, p.fix) for p in refused(read_library, path)] == [
        (4, "did you mean `unless`?"),
        (5, "use one of high, medium, low"),
    ]


def test_the_limit_on_entries(saved, refused, monkeypatch):
    monkeypatch.setattr(library_reader, "MAX_ENTRIES", 2)
    (problem,) = refused(read_library, saved("preferences:\n" + "- {situation: s, prefer: p}\n" * 3))
    assert "at most 2" in problem.what and problem.line == 4


@pytest.mark.parametrize(
    "old",
    [
        "# mine\npreferences:\n    - id: z   # first\n      situation: 'it'\n      prefer: *.py\n\n"
        "    # second\n    - {id: a, situation: s, prefer: p}\n\n# never\nred_lines:\n- no prod\n",
        "\ufeffpreferences:\r\n- id: z\r\n  situation: s\r\n  prefer: |\r\n    p\r\n",
        "# only a comment\n",
        "red_lines:\npreferences:\n",
    ],
)
def test_adding_keeps_every_line_of_the_users(saved, home, old):
    path = saved(old, FILE)
    before = read_library(path)
    assert add_entries(Home(home), [NEW], ["no mail"]) == path
    assert read_library(path) == Library(
        entries=(*before.entries, NEW), red_lines=(*before.red_lines, "no mail")
    )
    now = iter(path.read_bytes().splitlines(keepends=True))
    assert all(line in now for line in old.encode().splitlines(keepends=True))


def test_an_empty_list_is_filled_and_a_one_line_list_is_left_alone(saved, home):
    path = saved("preferences: []  # none yet", FILE)
    assert add_entries(Home(home), [NEW]) == path and "# none yet" in path.read_text()
    saved(flow := "preferences: [{id: a, situation: s, prefer: p}]\n", FILE)
    add_entries(Home(home), [NEW])
    assert path.read_text() == flow and NEW in load_library(Home(home)).entries


def test_every_field_survives_and_adding_is_all_or_nothing(refused, home, tmp_path):
    origin = Remembered(question="Which?\nSay.", options=("a, b", "1.10"), answer=("1.10",), point="naming")
    full = Preference(
        **dict.fromkeys(("id", "situation", "prefer", "unless", "why", "apply", "source"), "是 #1"),
        over=("x",),
        confidence="low",
        guess=True,
        suspended=True,
        remembered=origin,
        project=str(tmp_path),
    )
    add_entries(Home(home), [full, full])
    refused(add_entries, Home(home), [NEW, Preference(id="new", situation="other", prefer="p")])
    refused(add_entries, Home(home), [NEW, Preference(id="blank", situation="", prefer="p")])
    assert load_library(Home(home)).entries == (full,)


def test_writers_at_once_lose_nothing(home):
    entries = [Preference(id=f"e{n}", situation="s", prefer="p") for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda one: add_entries(Home(home), [one]), entries))
    assert set(load_library(Home(home)).entries) == set(entries)


def test_add_list_and_import_from_the_command_line(saved):
    assert "surrogate init" in surrogate("prefs", "list").stdout
    add = ("prefs", "add", "--situation", "Installing packages", "--prefer", "pnpm\x1b[2J", "--over", "npm")
    surrogate(*add)
    assert "already" in surrogate(*add).stdout
    other = saved(entry("installing-packages") + "red_lines: 不连生产库\n", "other.yaml")
    assert "imported one is installing-packages-2" in surrogate("prefs", "import", other).stdout
    assert "Entries added: 0 of 1" in surrogate("prefs", "import", other).stdout
    listed = surrogate_json("prefs", "list", "--json")
    assert [(one["id"], one["over"]) for one in listed] == [
        ("installing-packages", ["npm"]),
        ("installing-packages-2", []),
    ]
    shown = surrogate("prefs", "list", env={"LC_ALL": "C", "PYTHONUTF8": "0"}).stdout
    assert "Red line: 不连生产库" in shown and "\x1b" not in shown


def test_settings(saved, refused, home):
    assert load_settings(Home(home)) == Settings(notify=(), learn_without_asking=False)
    saved("notify: ntfy://me\nlearn_without_asking: Yes\n", "home/config.yaml")
    assert load_settings(Home(home)) == Settings(notify=("ntfy://me",), learn_without_asking=True)
    saved("notify: [me]\nnotfy: x\n", "home/config.yaml")
    assert [problem.line for problem in refused(load_settings, Home(home))] == [1, 2]


def test_the_package_exports_its_names_and_imports_none_until_asked():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
    code = "import sys, surrogate; print([name for name in sys.modules if name.startswith('surrogate.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@needs_shared
@pytest.mark.parametrize("name", ["lin", "maya"])
def test_sample_libraries_load_whole(name):
    path = SHARED / f"data/judgement/{name}.yaml"
    assert len(read_library(path).entries) == path.read_text("utf-8").count("- id:")
