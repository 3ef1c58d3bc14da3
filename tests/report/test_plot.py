import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.reference.steps import Plot, Series
from grader.report.plot import HEIGHT, WIDTH, figure


def drawn(*series, **options):
    return ElementTree.fromstring(figure(Plot("<Title>", "x & y", "y", series, **options)))[1]


def points_of(picture):
    (path,) = (p.get("d") for p in picture.iter("path") if p.get("class").startswith("points"))
    return np.array(re.findall(r"M(\S+) ([^m]+)m", path), float).reshape(-1, 2)


def ticks(picture, axis):
    """Each label's place by its value."""
    labels = [
        label
        for label in picture.findall("text")[:-2]
        if (label.get("class") == "end") == (axis == "y")
    ]
    return {float(label.text.replace("−", "-")): float(label.get(axis)) for label in labels}


def test_a_point_lies_at_its_labels_on_the_axes():
    picture = drawn(Series("points", "data", [-20, 0, 40], [0.1, 0.5, 0.3]))
    across, up = ticks(picture, "x"), ticks(picture, "y")
    # A label's baseline is 4 below its line.
    expected = [(across[x], up[y] - 4) for x, y in [(-20, 0.1), (0, 0.5), (40, 0.3)]]
    assert points_of(picture) == pytest.approx(np.array(expected), abs=0.11)
    assert across[-20] < across[40]
    assert up[0.5] < up[0.1]


def test_counts_have_whole_ticks():
    assert list(ticks(drawn(Series("points", "", [1, 2, 3], [0, 0, 1])), "x")) == [1, 2, 3]


def test_series_differ_in_more_than_colour():
    series = [Series(kind, "s", [0, 1], [0, 1]) for kind in ("points", "line") for _ in range(4)]
    paths = list(drawn(*series).iter("path"))[2:]
    assert len({(path.get("d"), path.get("stroke-dasharray")) for path in paths}) == 8


def test_much_data_stays_small_and_keeps_its_outlier():
    x, y = np.random.default_rng(1).normal(size=(2, 50_000))
    y[777] = 50
    picture = drawn(Series("points", "data", x, y), Series("line", "curve", np.sort(x), y))
    assert len(ElementTree.tostring(picture)) < 30_000
    assert points_of(picture)[:, 1].min() == pytest.approx(ticks(picture, "y")[50] - 4, abs=0.11)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=6))
def test_any_numbers_stay_inside_the_picture(pairs):
    x, y = np.reshape(pairs, (-1, 2)).T
    picture = drawn(*(Series(kind, kind, x, y) for kind in ("points", "line", "segments")))
    assert not any(re.search("nan|inf", path.get("d")) for path in picture.iter("path"))
    places = points_of(picture)
    assert len(places) == np.sum(np.isfinite(x) & np.isfinite(y))
    assert ((places > 0) & (places < (WIDTH, HEIGHT))).all()


def test_a_plot_to_scale_keeps_a_square_square():
    corners = Series("line", "", [0, 3, 3], [0, 0, 3])
    drawn = re.search(r'd="M([^"]*)h0"', figure(Plot("", "", "", (corners,), to_scale=True)))
    x0, _, x1, y1, _, y2 = map(float, drawn[1].split())
    assert x1 - x0 == pytest.approx(y1 - y2, abs=0.2)
