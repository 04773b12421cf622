import pytest

from surrogate.core.errors import BadInput


@pytest.fixture
def saved(tmp_path):
    def save(content, name="mandate.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def refused():
    """The problems that a call raises. Each must have a fix."""

    def problems(call, *args):
        with pytest.raises(BadInput) as caught:
            call(*args)
        assert all(problem.fix for problem in caught.value.problems)
        return caught.value.problems

    return problems
