from surrogate.agents.claude.worker import ClaudeWorker
from tests.support.nights import invoke, mandate
from tests.support.repos import write_files
from tests.support.scripted import PASS_ENV, scripted


def test_a_self_test_is_remembered_only_if_it_passed_and_until_the_settings_change(
    project, tmp_path, monkeypatch
):
    faults = ["it let a push through", None, "the new settings let a push through"]

    async def self_test(*_):
        return faults.pop(0)

    monkeypatch.setattr(ClaudeWorker, "self_test", self_test)
    # With nothing to spend, the night pauses before it starts an agent.
    job = {"id": "job", "project": str(project), "goal": "Add a job"}
    path = mandate(job, pass_env=PASS_ENV, budget={"tokens": 0})
    with scripted():
        invoke("run", path, code=1)
        invoke("run", path)
        invoke("run", path)
        invoke("resume")
        assert len(faults) == 1
        write_files(tmp_path / "user", {".claude/settings.json": '{"disableAllHooks": true}'})
        invoke("run", path, code=1)
    assert not faults
