"""Errors, limits and stops of the real Codex binary."""

from datetime import UTC, datetime

import pytest

from surrogate.agents.scripted.steps import Drop, HttpError, Say, bash
from tests.agents.codex.support import needs_codex, responses, stand_in

pytestmark = needs_codex


def quota(window, percent, resets_at):
    fields = {"used-percent": percent, "window-minutes": 300, "reset-at": resets_at}
    return {f"x-codex-{window}-{name}": str(value) for name, value in fields.items()}


@pytest.mark.parametrize(
    ("fault", "kind", "said"),
    [
        (HttpError(401), "fatal", "codex login"),
        (HttpError(429, "insufficient_quota"), "fatal", "billing"),
        (HttpError(429), "limit", "429"),
        (HttpError(500), "transient", "Codex"),
        (Drop(), "transient", "Codex"),
        (HttpError(400, "no such parameter"), "error", "no such parameter"),
    ],
)
def test_errors_come_by_class(codex, fault, kind, said):
    with responses({"": [fault]}):
        ending = codex.run()
    assert (ending.kind, ending.resets_at) == (kind, None) and said in ending.reason


def test_a_provider_that_is_down_is_not_waited_for_without_end(codex):
    with responses():
        pass
    assert codex.run().kind == "transient"


def test_quota_is_reported_and_a_limit_has_the_reset_of_the_full_window(codex):
    full = quota("primary", 100, 1_900_000_000) | quota("secondary", 60, 1_900_500_000)
    steps = [bash("true"), HttpError(429, "usage_limit_reached", full, times=1), Say("Done")]
    with responses({"": steps}) as model:
        model.headers = quota("primary", 42, 1_900_000_000)
        ending = codex.run()
        assert (ending.kind, ending.resets_at) == ("limit", datetime.fromtimestamp(1_900_000_000, UTC))
        assert (codex.callbacks.quotas[0], codex.callbacks.quotas[-1]) == (42, 100)
        assert codex.run().text == "Done"
    assert codex.callbacks.cost.tokens == 2 * 1100 and codex.callbacks.cost.usd is None


def test_a_codex_that_dies_is_an_error_with_its_last_words(codex, monkeypatch, tmp_path):
    stand_in(monkeypatch, tmp_path / "bin", "echo welcome; echo out of memory >&2; exit 1")
    with responses():
        ending = codex.run()
    assert ending.kind == "error" and "out of memory" in ending.reason
