from surrogate.agents.scripted.steps import Say, Tool
from tests.agents.codex.support import needs_codex, responses

pytestmark = needs_codex


def test_codex_gives_its_outcome_in_typed_form_when_it_is_asked(codex):
    typed = Tool("StructuredOutput", {"outcome": "blocked", "reason": "The list is missing."})
    with responses({"": [Say("I could not write it."), typed]}) as model:
        assert codex.run(brief="# Task export").outcome is None
        ending = codex.run(message="Where does it stand?", wants_outcome=True)
    assert (ending.outcome, ending.text) == ("blocked", "The list is missing.")
    assert ["StructuredOutput" in request.tools for request in model.requests] == [False, True]
