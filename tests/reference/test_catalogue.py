from pathlib import Path

from grader.reference import FUNCTIONS
from grader.reference.catalogue import PAGE, catalogue
from grader.report.markup import check_markup


def test_the_page_is_current():
    page = (Path(__file__).parents[2] / PAGE).read_text(encoding="utf-8")
    assert page == catalogue(), "Run: python -m grader.reference.catalogue"


def test_every_function_is_described_with_its_mistakes():
    entries = {entry.partition("(")[0]: entry for entry in catalogue().split("\n- **`")[1:]}
    assert entries.keys() == FUNCTIONS.keys()
    assert entries["add_bias"].startswith('add_bias(X, position="first")`** ')
    for name, function in FUNCTIONS.items():
        assert function.__doc__, name
        assert all(mistake.title in entries[name] for mistake in function.mistakes)
        check_markup(entries[name])
