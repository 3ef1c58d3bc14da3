"""Published and exactly known results for the linear topics."""

from pathlib import Path

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose
from statsmodels.datasets import longley, spector, stackloss

from grader import reference as ref
from tests.reference import nist

PLAYERS = [[182, 87, 11.3], [189, 92, 12.3], [178, 79, 10.6], [183, 90, 12.7]]
TARGETS = [325, 344, 350, 320]
LABELS = ["No", "Yes", "Yes", "No"]


@pytest.mark.parametrize(
    ("w", "b", "scores", "figures"),
    [
        ([2, 1, 20], -330, [347, 386, 317, 380], {"mse": 1734.25, "0-1": 0.5, "log": 181.75}),
        (
            [1, -2, 23],
            -332,
            [-64.1, -44.1, -68.2, -36.9],
            {"mse": 151072.3175, "0-1": 0.5, "log": 28.075},
        ),
        ([1, -1, 20], 0, [321, 343, 311, 347], {"mse": 566.75}),
        ([1, -1, 20], -330, [-9, 13, -19, 17], {"0-1": 0.5, "log": 9.00003142737969}),
    ],
)
def test_football_models(w, b, scores, figures):
    z, picked = ref.predict(PLAYERS, w, b), ref.binary(LABELS, positive="Yes")
    found = {
        "mse": ref.mse(TARGETS, z),
        "0-1": ref.zero_one_loss(picked, ref.step(z)),
        "log": ref.log_loss(picked, scores=z),
    }
    assert_allclose(z, scores, rtol=1e-13)
    assert {name: found[name] for name in figures} == pytest.approx(figures, rel=1e-13)


def test_football_root_mean_squared_errors():
    assert round(ref.rmse(TARGETS, [347, 386, 317, 380]), 3) == 41.644
    assert round(ref.rmse(TARGETS, [-64.1, -44.1, -68.2, -36.9]), 3) == 388.680


def test_football_new_player():
    score = ref.predict([181, 92, 12.4], [2, 1, 20], -330)
    assert score == 372
    assert ref.sigmoid(score) == 1
    assert f"{ref.sigmoid(-score):.2e}" == "2.77e-162"


def test_four_players_interpolate():
    exact = [-81097 / 216, 1477 / 216, -1543 / 216, 185 / 27]
    assert_allclose(ref.least_squares(ref.add_bias(PLAYERS), TARGETS), exact, rtol=1e-12)


def test_football_traps():
    wrong = {mistake.id: mistake.compute for mistake in ref.log_loss.mistakes}

    def both_models(name):
        scores = [347, 386, 317, 380], [-64.1, -44.1, -68.2, -36.9]
        return [round(wrong[f"log_loss.{name}"]([0, 1, 1, 0], scores=z), 4) for z in scores]

    assert np.isnan(both_models("overflow")[0])
    assert both_models("clipped") == [17.2698, 17.2694]
    assert both_models("clipped_epsilon") == [18.0218, 18.0218]


@pytest.mark.parametrize("name", nist.PROBLEMS)
def test_nist_polynomials(name):
    x, y, powers, certified = nist.PROBLEMS[name]
    X = ref.polynomial(x, max(powers))[:, list(powers)]
    w = ref.least_squares(X, y)
    assert_allclose(w, certified, rtol=1e-12)
    if name in nist.R_SQUARED:
        assert ref.r2(y, ref.predict(X, w)) == pytest.approx(nist.R_SQUARED[name], rel=1e-9)


def test_nist_norris():
    path = Path(scipy.__file__).parent / "stats/tests/data/nist_linregress/Norris.dat"
    y, x = np.loadtxt(path, skiprows=60).T
    w = ref.least_squares(ref.add_bias(x), y)
    assert_allclose(w, [-0.262323073774029, 1.00211681802045], rtol=1e-12)
    assert ref.r2(y, ref.predict(x, w[1], w[0])) == pytest.approx(0.999993745883712, rel=1e-14)


def test_nist_longley():
    data = longley.load_pandas()
    X, y = ref.add_bias(data.exog.to_numpy()), data.endog.to_numpy()
    certified = nist.numbers("""
        -3482258.63459582 15.0618722713733 -0.0358191792925910 -2.02022980381683
        -1.03322686717359 -0.0511041056535807 1829.15146461355
    """)
    assert_allclose(ref.least_squares(X, y), certified, rtol=1e-12)
    assert_allclose(ref.pseudo_inverse(X) @ y, certified, rtol=1e-9)
    assert ref.r2(y, ref.predict(X, certified)) == pytest.approx(0.995479004577296, rel=1e-11)


def test_brownlee_stack_loss():
    data = stackloss.load_pandas()
    w = ref.least_squares(ref.add_bias(data.exog.to_numpy()), data.endog.to_numpy())
    assert_allclose(w, [-39.9197, 0.7156, 1.2953, -0.1521], atol=5e-5)


def test_spector_and_mazzeo_logit():
    data = spector.load_pandas()
    X, y = ref.add_bias(data.exog.to_numpy()), data.endog.to_numpy()
    w = ref.fit_logistic(X, y)
    assert_allclose(w, [-13.021, 2.826, 0.095, 2.379], atol=5e-4)
    assert round(len(y) * ref.log_loss(y, scores=X @ w), 3) == 12.890
