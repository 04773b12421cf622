"""A task's HOME and temporary folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from surrogate.workspace import scratch
from tests.support.cli import needs
from tests.support.nights import needs_sandbox
from tests.support.repos import write_files

pytestmark = needs_sandbox


async def test_a_socket_fits_in_tmpdir_however_long_the_names_are(make_tree, work, home):
    tree = await make_tree(name := "add-csv-export-to-the-invoices-page-with-filters-for-date-range")
    await work(tree, f"{sys.executable} -c 'import multiprocessing; multiprocessing.Manager().shutdown()'")
    temp = Path(await work(tree, 'cd "$TMPDIR"; pwd -P'))
    assert len(str(temp)) <= scratch.LONGEST_TEMP
    scratch.remove_unused_temp(home)
    assert temp.exists()
    shutil.rmtree(home / "tasks" / name)
    scratch.remove_unused_temp(home)
    assert not temp.exists()


def test_what_an_earlier_version_left_in_tmp_moves_along(home):
    write_files(home, {"tasks/one/tmp/plans/a.md": "plan"})
    assert (scratch.temp_folder(home, home / "tasks/one") / "plans/a.md").read_text() == "plan"


async def test_home_lasts_for_the_worker_and_never_reaches_the_checks(
    make_tree, make_run_config, work, launcher
):
    tree = await make_tree()
    await work(tree, "mkdir -p ~/.m2/repository; echo planted > ~/.m2/settings")
    assert await work(tree, "cat ~/.m2/settings") == "planted" and not (Path.home() / ".m2").exists()
    (checks := Path("checks").resolve()).mkdir()
    look = f"ls -A ~; cat {await work(tree, 'echo ~')}/.m2/settings 2>/dev/null"
    assert (await launcher.shell(look, make_run_config(tree=checks), timeout=60)).stdout.count("m2") == 0
    assert "planted" not in (await launcher.shell(look, make_run_config(tree=checks), timeout=60)).stdout


async def test_a_link_left_in_home_is_not_written_through(make_tree, work, tmp_path):
    (tmp_path / "precious").mkdir()
    await work(await make_tree(), f"ln -s {tmp_path}/precious ~/.pip")
    write_files(Path.home(), {".pip/pip.conf": "[global]\n"})
    await work(await make_tree(), "true")
    assert not list((tmp_path / "precious").iterdir())


@pytest.mark.parametrize("flags", ["", "-d", "-t build", "-dt build"])
def test_the_mktemp_for_macos_uses_tmpdir(flags, tmp_path):
    def made(*args):
        env = {**os.environ, "TMPDIR": f"{tmp_path}/"}
        return Path(subprocess.check_output([scratch.SHIMS / "mktemp", *args], env=env, text=True).strip())

    path = made(*flags.split())
    assert (path.parent, path.is_dir(), path.stem) == (
        tmp_path,
        "-d" in flags,
        "build" if "t" in flags else "tmp",
    )
    assert made("own.XXXXXX").stem == "own"


@needs(shutil.which("bwrap") or sys.platform != "linux", "bubblewrap")
@pytest.mark.skipif(sys.platform != "linux", reason="containers are Linux's")
def test_the_sandbox_works_in_a_container_that_masks_parts_of_proc():
    container = [
        "bwrap",
        "--unshare-user",
        "--uid",
        "1000",
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        "/dev/null",
        "/proc/uptime",
        "--",
    ]
    fresh = ["bwrap", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    refused = subprocess.run([*container, *fresh], capture_output=True, text=True)
    if "mount proc" not in refused.stderr:
        pytest.skip("this system does not let one sandbox run in another")
    code = "from tests.support.callbacks import HAS_SANDBOX; assert HAS_SANDBOX"
    subprocess.run([*container, sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
