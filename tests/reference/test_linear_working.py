"""The worked steps and plots of the linear topics."""

import re

import numpy as np
import pytest
from math_core import LatexToMathML
from numpy.testing import assert_allclose

from grader.reference import Formula, Plot, Table, Text
from tests.reference.linear_calls import LINEAR, calls

pytestmark = pytest.mark.filterwarnings("ignore::grader.reference.NotUnique")
CONVERTER = LatexToMathML()
SAMPLES = {"small": calls(9), "long": calls(500), "huge": calls(9, 1e15), "tiny": calls(9, 1e-15)}


def working(name, *arguments, **keywords):
    function = LINEAR[name]
    return list(function.working(function(*arguments, **keywords), *arguments, **keywords))


def maths_in(step):
    if isinstance(step, Formula):
        return [step.tex]
    texts = [step.markdown] if isinstance(step, Text) else getattr(step, "headers", ())
    assert all(text.count("$") % 2 == 0 for text in texts)
    return [tex for text in texts for tex in re.findall(r"\$(.+?)\$", text)]


def series_of(steps):
    (plot,) = (step for step in steps if isinstance(step, Plot))
    return {series.label: np.c_[series.x, series.y] for series in plot.series}


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize("sample", SAMPLES)
def test_working_can_be_typeset_and_stays_short(name, sample):
    for arguments, keywords in SAMPLES[sample][name]:
        steps = working(name, *arguments, **keywords)
        assert steps
        for step in steps:
            for tex in maths_in(step):
                assert len(tex) < 2000
                assert CONVERTER.convert_with_local_state(tex, displaystyle=True)
            if isinstance(step, Table):
                assert 0 < len(step.rows) <= 14
                assert {len(row) for row in step.rows} == {len(step.headers)}
            for series in step.series if isinstance(step, Plot) else ():
                assert 0 < len(series.x) == len(series.y) <= 120
                assert np.isfinite([series.x, series.y]).all()


@pytest.mark.parametrize("name", LINEAR)
def test_descriptions_can_be_typeset(name):
    description = " ".join(LINEAR[name].__doc__.split())
    for tex in maths_in(Text(description)):
        assert CONVERTER.convert_with_local_state(tex, displaystyle=False)


@pytest.mark.parametrize(
    ("name", "arguments", "line"),
    [
        ("predict", ([181, 92], [2, -1], -330), r"2 \times 181 - 1 \times 92 - 330 = -60"),
        ("mse", ([1, 5], [2, 2]), r"\frac{1 + 9}{2} = 5"),
        ("half_mse", ([1, 5], [2, 2]), r"\frac{1 + 9}{2 \times 2} = 2.5"),
        ("r2", ([1, 5], [2, 2]), r"1 - \frac{10}{8} = -0.25"),
        ("least_squares", ([[1, 0], [1, 1], [1, 2]], [1, 3, 5]), r"X^\top y = (9,\ 13)"),
        (
            "gradient_descent",
            ([[1, 1], [1, 2]], [2, 3], [0, 0], 0.1, 1),
            r"(-5,\ -8) = (0.5,\ 0.8)",
        ),
        ("lasso_loss", ([[1, 0]], [0], [2, -3], 1, 0.5), r"9 + 0.5 \times (2 + 3) = 11.5"),
        ("sigmoid", (372,), r"1 - 2.77 \times 10^{-162} \approx 1"),
        ("zero_one_loss", ([0, 1, 1, 0], [1, 1, 1, 0]), r"\frac{1}{4} = 0.25"),
    ],
)
def test_working_has_the_numbers(name, arguments, line):
    formulas = [step.tex for step in working(name, *arguments) if isinstance(step, Formula)]
    assert any(formula.endswith(line) for formula in formulas), formulas


def test_the_fit_is_drawn_with_its_residuals():
    drawn = series_of(working("least_squares", [[1, 0], [1, 1], [1, 2]], [0, 3, 3]))
    assert_allclose(drawn["fit"], [[0, 0.5], [2, 3.5]])
    assert_allclose(drawn["residual"][2:4], [[1, 3], [1, 2]])


def test_a_polynomial_is_drawn_as_a_curve():
    x = np.arange(5.0)
    curve = series_of(working("least_squares", np.vander(x, 3, increasing=True), 1 + x**2))["fit"]
    assert_allclose(curve[:, 1], 1 + curve[:, 0] ** 2)


def test_the_boundary_is_drawn_where_the_score_is_zero():
    drawn = series_of(working("separates", [[0, 0], [4, 1], [3, 5]], [0, 1, 1], [1, 2], -4))
    assert_allclose(drawn["boundary"] @ [1, 2], [4, 4])
    assert drawn["class 0"].tolist() == [[0, 0]]


def test_scores_are_drawn_on_the_sigmoid():
    drawn = series_of(working("log_loss", [0, 1], scores=[0, 1000]))
    assert (drawn["class 0"].tolist(), drawn["class 1"].tolist()) == ([[0, 0.5]], [[1000, 1]])
    assert drawn["sigmoid"][-1].tolist() == [1000, 1]


def test_the_loss_curve():
    drawn = series_of(working("gradient_descent", [[1]], [4], [0], 0.25, 2))
    assert drawn["loss"].tolist() == [[0, 16], [1, 4], [2, 1]]


@pytest.mark.parametrize(("stretch", "to_scale"), [(1, True), (100, False)])
def test_a_boundary_is_drawn_to_scale_where_the_features_have_like_ranges(stretch, to_scale):
    steps = working("separates", [[0, 0], [4 * stretch, 1], [3, 5]], [0, 1, 1], [1, 2], -4)
    assert [step.to_scale for step in steps if isinstance(step, Plot)] == [to_scale]
