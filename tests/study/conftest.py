import pytest

from tests.study.kit import write_study


@pytest.fixture
def small(tmp_path):
    """A study of four tasks and two arms."""
    return write_study(tmp_path / "small")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"
