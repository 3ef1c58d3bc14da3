import textwrap
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_secret(monkeypatch):
    monkeypatch.delenv("GRADER_SECRET", raising=False)


@pytest.fixture
def write(tmp_path):
    """Writes a file below the test's folder, and gives its path."""

    def write(name, text) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write
