import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.values.kinds import Form
from grader.values.labels import same_label
from grader.values.read import Unreadable, read_value

MODELS = ("model 1", "model 2", "tie")
CHOICES = {
    "model 1": [
        *("Model 1", "model_1", "MODEL1", "1", "model-1", "'model 1'", "Model 1.", "[model 1]"),
        *("model 1, because model 2 overfits", "Model 1 is better", "model 1 (lower error)"),
    ],
    "model 2": ["2", "2.0", "**Model 2**"],
    "tie": ["equal", "same", "Tie", "they are the same", "It’s a tie", "both", "="],
}


@pytest.mark.parametrize(("text", "option"), [(t, o) for o, ts in CHOICES.items() for t in ts])
def test_a_choice_in_any_spelling(text, option):
    assert read_value(text, Form("choice", MODELS)).value.picked == (option,)


@pytest.mark.parametrize(
    "text",
    ["3", "model", "model 12", "1 or 2", "1, 2", "model 1, model 2", "not model 1", "1 (or 2)"],
)
def test_a_hedge_or_a_stranger_is_refused_with_the_options(text):
    with pytest.raises(Unreadable, match="model 1, model 2, tie"):
        read_value(text, Form("choice", MODELS))


def test_a_short_form_that_fits_two_options_is_refused():
    with pytest.raises(Unreadable, match="model 1 or fold 1"):
        read_value("1", Form("choice", ("model 1", "fold 1")))


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("b, a", ("a", "b")),
        ("A and B", ("a", "b")),
        ("['a', 'b']", ("a", "b")),
        ("salt and pepper; a", ("a", "salt and pepper")),
        ("none", ()),
        ("[]", ()),
    ],
)
def test_several_choices(text, picked):
    form = Form("choices", ("a", "b", "salt and pepper"))
    assert read_value(text, form).value.picked == picked


@pytest.mark.parametrize("text", ["a or b", "a, c", "not a"])
def test_several_choices_with_a_stranger_are_refused(text):
    with pytest.raises(Unreadable, match="not one of the options"):
        read_value(text, Form("choices", ("a", "b")))


def test_truth_values():
    for text in ("yes", "Yes.", "True", "TRUE", "y", "1", "np.True_", "Yes, since 0.9 > 0.5"):
        assert read_value(text, Form("truth")).value is True
    for text in ("no", "False", "N", "0", "0.0", "[False]"):
        assert read_value(text, Form("truth")).value is False
    for text in ("maybe", "yes/no", "yes, no", "0.7", "not yes"):
        with pytest.raises(Unreadable, match="neither Yes nor No"):
            read_value(text, Form("truth"))


@pytest.mark.parametrize(
    "text", ["Yes, No", "Yes No", "[Yes; No]", "['Yes' 'No']", "array(['Yes', 'No'], dtype='<U3')"]
)
def test_a_list_of_labels(text):
    assert read_value(text, Form("labels")).value.tolist() == ["Yes", "No"]


def test_a_list_of_truth_values():
    for text in ("[Yes, No]", "1 0", "array([ True, False])", "y; n"):
        assert read_value(text, Form("truths")).value.tolist() == [True, False]
    with pytest.raises(Unreadable, match="neither Yes nor No"):
        read_value("Yes, 2", Form("truths"))


def test_labels_are_alike_in_spelling_only():
    for a, b in (("Light rain", "light_rain"), ("true", "Yes"), ("1.0", "1"), ("é", "e\u0301")):
        assert same_label(a, b)
    for a, b in (("A+", "A-"), ("-1", "1"), ("1 2", "12"), ("1.5", "15"), ("<5", ">5")):
        assert not same_label(a, b)


@given(st.lists(st.text("abAB12 -_+,", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_an_option_typed_exactly_is_always_that_option(options):
    form = Form("choice", tuple(dict.fromkeys(options)))
    for option in options:
        assert read_value(option, form).value.picked == (option,)
