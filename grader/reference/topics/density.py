"""Density estimation by histograms and kernels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.reference.arrays import Array, finite, numbers, one_of, plain, positive, vector, whole
from grader.reference.conventions import only_if
from grader.reference.declare import NoSingleAnswer, reference
from grader.reference.labels import same
from grader.reference.mistakes import shared
from grader.reference.steps import Formula, Plot, Series, Step, table, tex
from grader.reference.topics.distances import differences
from grader.reference.voting import MOST_PLOTTED, instances
from grader.values.show import show

MOST_BINS = 100_000


def _edges(x: ArrayLike, edges: ArrayLike) -> Array:
    if np.ndim(edges) == 0:
        x, count = vector(x, "x"), whole(edges, "the number of bins", 1, MOST_BINS)
        edges = np.linspace(x.min(), x.max(), count + 1)
    edges = vector(edges, "edges (the list of the bins' boundaries)")
    finite(edges=edges)
    if len(edges) < 2 or (np.diff(edges) <= 0).any():
        raise ValueError("edges must be two or more numbers in rising order.")
    return edges


def _bins(x: Array, edges: Array, closed: str) -> NDArray[np.intp]:
    """Each value's bin, or −1 outside them all."""
    finite(x=x)
    # 0.3 lies on the edge 3 × 0.1, although the floats differ.
    nudge = 32 * np.spacing(np.abs(edges).max())
    left = one_of(closed, "closed", "left", "right") == "left"
    bins = np.searchsorted(edges[1:-1], x + nudge if left else x - nudge)
    return np.where((x >= edges[0] - nudge) & (x <= edges[-1] + nudge), bins, -1)


@reference
def histogram(x: ArrayLike, edges: ArrayLike, *, closed: str = "left") -> NDArray[np.intp]:
    """How many values fall in each bin. A bin includes its left edge, or with `closed="right"`
    its right edge. Both outer edges are included, and values beyond them are not counted. One
    whole number for `edges` gives that many equal bins from the least value to the greatest."""
    edges = _edges(x, edges)
    bins = _bins(vector(x, "x"), edges, closed)
    return np.bincount(bins[bins >= 0], minlength=len(edges) - 1)


def _bin_names(edges: Array, closed: str) -> list[str]:
    last = len(edges) - 2
    return [
        ("[" if closed == "left" or i == 0 else "(")
        + f"{show(edges[i])}, {show(edges[i + 1])}"
        + ("]" if closed == "right" or i == last else ")")
        for i in range(last + 1)
    ]


def _bars(edges: Array, heights: ArrayLike, quantity: str) -> Iterator[Step]:
    if len(edges) <= MOST_PLOTTED:
        tops = np.concatenate([[0, h, h] for h in np.asarray(heights)] + [[0]])
        outline = Series("line", quantity, np.repeat(edges, 3)[1:-1], tops)
        yield Plot("The histogram", "x", quantity, [outline])


@histogram.steps
def _(result: Any, x: ArrayLike, edges: ArrayLike, *, closed: str = "left") -> Iterator[Step]:
    edges = _edges(x, edges)
    yield table({"Bin": _bin_names(edges, closed), "Count": result})
    yield from _bars(edges, result, "count")


def _heights_at(heights: Array, edges: Array, at: ArrayLike | None, closed: str) -> Any:
    if at is None:
        return heights
    return plain(np.append(heights, 0)[_bins(numbers(at, "at"), edges, closed)])


@reference
def histogram_density(
    x: ArrayLike, edges: ArrayLike, at: ArrayLike | None = None, *, closed: str = "left"
) -> Any:
    """Each bin's count over N times its width, or that density at the points `at`. The bins are
    those of `histogram`, and must hold every value."""
    x, edges = vector(x, "x"), _edges(x, edges)
    counts = histogram(x, edges, closed=closed)
    if counts.sum() < len(x):
        raise NoSingleAnswer("some values lie outside the bins, so N is unclear. Widen the edges.")
    return _heights_at(counts / (len(x) * np.diff(edges)), edges, at, closed)


@histogram_density.steps
def _(
    result: Any, x: ArrayLike, edges: ArrayLike, at: Any = None, *, closed: str = "left"
) -> Iterator[Step]:
    edges = _edges(x, edges)
    heights = histogram_density(x, edges, closed=closed)
    yield Formula(
        rf"\hat p = \frac{{\text{{count}}}}{{N \times \text{{width}}}}, \quad N = {np.size(x)}"
    )
    yield table(
        {
            "Bin": _bin_names(edges, closed),
            "Count": histogram(x, edges, closed=closed),
            "Width": np.diff(edges),
            r"$\hat p$": heights,
        }
    )
    if at is not None:
        yield Formula(rf"\hat p({tex(at)}) = {tex(result)}")
    yield from _bars(edges, heights, "density")


@histogram_density.mistake(
    "no_width",
    title="did not divide by the bin width",
    says="{got} comes from the share of the data in a bin, which is a probability. Divide it by "
    "the bin's width to get a density, so that the bars' areas add up to 1.",
    hint="What is the total area under your histogram?",
)
def _(x: ArrayLike, edges: ArrayLike, at: Any = None, *, closed: str = "left") -> Any:
    return _heights_at(
        histogram(x, edges, closed=closed) / np.size(x), _edges(x, edges), at, closed
    )


@histogram_density.mistake(
    "no_count",
    title="did not divide a histogram by N",
    says="{got} comes from the count over the bin's width. Divide by the number of values as "
    "well, so that the bars' areas add up to 1.",
    hint="What is the total area under your histogram?",
)
def _(x: ArrayLike, *args: Any, **more: Any) -> Any:
    return histogram_density(x, *args, **more) * np.size(x)


@histogram_density.mistake(
    "counts",
    title="gave counts for a density",
    says="{got} comes from the counts alone. Divide each by N and by its bin's width, so that the "
    "bars' areas add up to 1.",
    hint="What is the total area under your histogram?",
)
def _(x: ArrayLike, edges: ArrayLike, at: Any = None, *, closed: str = "left") -> Any:
    return _heights_at(1.0 * histogram(x, edges, closed=closed), _edges(x, edges), at, closed)


@shared(
    [histogram, histogram_density],
    "other_edge",
    title="put a value on a bin's edge in the wrong bin",
    says="{got} comes from putting a value that lies exactly on an edge in the bin on its "
    "other side. The question says which end of a bin is included.",
    hint="Look at the values that lie exactly on an edge.",
    edge=True,
)
def _(right: Callable[..., Any], *args: Any, closed: str = "left", **more: Any) -> Any:
    return right(*args, closed="right" if closed == "left" else "left", **more)


def _within(u: Array, reach: float) -> Any:
    return (np.abs(u) <= reach) | same(np.abs(u), reach)


def _inside(u: Array) -> Any:
    return (np.abs(u) < 1) & ~same(np.abs(u), 1)


_KERNELS: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "gaussian": (
        r"\frac{1}{\sqrt{2\pi}} e^{-u^2/2}",
        lambda u: np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi),
    ),
    "parzen": (r"1 \text{ for } |u| \le \tfrac12", lambda u: 1.0 * _within(u, 0.5)),
    "uniform": (r"\tfrac12 \text{ for } |u| \le 1", lambda u: 0.5 * _within(u, 1)),
    "triangular": (r"1 - |u| \text{ for } |u| \le 1", lambda u: (1 - np.abs(u)) * _inside(u)),
    "epanechnikov": (
        r"\tfrac34 (1 - u^2) \text{ for } |u| \le 1",
        lambda u: 0.75 * (1 - u**2) * _inside(u),
    ),
}


def _kernel_terms(x: ArrayLike, at: ArrayLike, bandwidth: float, kernel: str) -> tuple[Any, Any]:
    """u and K(u), with a row for each point asked about and a column for each instance."""
    x, at, _ = instances(x, at)
    u = differences(at, x) / positive(bandwidth, "bandwidth")
    return u, _KERNELS[one_of(kernel, "kernel", *_KERNELS)][1](u).prod(axis=-1) + 0.0


def _features(x: ArrayLike) -> int:
    return int(np.shape(x)[1]) if np.ndim(x) == 2 else 1


@reference
def kde(x: ArrayLike, at: ArrayLike, bandwidth: float, *, kernel: str = "gaussian") -> Any:
    r"""The kernel density estimate $\frac{1}{Nh} \sum_i K((t - x_i) / h)$ at one or more points
    $t$. The Gaussian kernel has standard deviation $h$. `"parzen"` is a box of total width $h$;
    `"uniform"`, `"triangular"` and `"epanechnikov"` reach $h$ to each side. A box includes its
    edges. For a matrix `x`, the kernel is a product over the columns."""
    weights = _kernel_terms(x, at, bandwidth, kernel)[1]
    density = weights.mean(axis=1) / float(bandwidth) ** _features(x)
    return float(density[0]) if instances(x, at)[2] else density


@kde.steps
def _(
    result: Any, x: ArrayLike, at: ArrayLike, bandwidth: float, *, kernel: str = "gaussian"
) -> Iterator[Step]:
    u, weights = (terms[0] for terms in _kernel_terms(x, at, bandwidth, kernel))
    x, d = numbers(x, "x"), _features(x)
    first = instances(x, at)[1][0].squeeze()
    power, each = (f"^{{{d}}}", r"\prod_j ") if d > 1 else ("", "")
    yield Formula(
        rf"\hat p(t) = \frac{{1}}{{N h{power}}} \sum_i {each} K(u_i), \quad "
        rf"u_i = \frac{{t - x_i}}{{h}}, \quad K(u) = {_KERNELS[kernel][0]}"
    )
    yield table({"$x_i$": x, "$u_i$": u if d > 1 else u[:, 0], "$K(u_i)$": weights})
    yield Formula(
        rf"\hat p({tex(first)}) = \frac{{{tex(weights.sum())}}}"
        rf"{{{len(x)} \times {{{tex(bandwidth)}}}{power}}} = {tex(np.ravel(result)[0])}"
    )
    if np.size(result) > 1:
        yield table({"$t$": np.asarray(at), r"$\hat p(t)$": result})
    if x.ndim == 1 and len(x) <= MOST_PLOTTED:
        grid = np.linspace(x.min() - 3 * bandwidth, x.max() + 3 * bandwidth, MOST_PLOTTED)
        series = [
            Series("line", "estimate", grid, kde(x, grid, bandwidth, kernel=kernel)),
            Series("points", "data", x, np.zeros_like(x)),
            Series("points", "asked for", np.ravel(at)[:10], np.ravel(result)[:10]),
        ]
        yield Plot("The kernel density estimate", "x", "density", series)


@kde.mistake(
    "no_bandwidth",
    title="did not divide by the bandwidth",
    says="{got} comes from averaging the kernels without dividing by the bandwidth. Stretching a "
    "kernel by h multiplies its area by h, so divide by h to keep the total area at 1.",
    hint="What is the total area under your estimate?",
)
def _(x: ArrayLike, at: ArrayLike, bandwidth: float, **more: Any) -> Any:
    return kde(x, at, bandwidth, **more) * float(bandwidth) ** _features(x)


@kde.mistake(
    "summed",
    title="summed the kernels instead of averaging them",
    says="{got} comes from adding the kernels without dividing by their number. Each has an area "
    "of 1, so the estimate is their mean.",
    hint="What is the total area under your estimate?",
)
def _(x: ArrayLike, *args: Any, **more: Any) -> Any:
    return kde(x, *args, **more) * np.shape(x)[0]


@kde.mistake(
    "no_constant",
    title="left the constant out of the Gaussian kernel",
    says="{got} comes from a Gaussian kernel without its factor 1/√(2π), which gives it an area "
    "of 1.",
    hint="Compare your kernel with its definition, factor by factor.",
)
def _(x: ArrayLike, at: ArrayLike, bandwidth: float, *, kernel: str = "gaussian") -> Any:
    only_if(kernel == "gaussian")
    return kde(x, at, bandwidth) * float(np.sqrt(2 * np.pi) ** _features(x))


@kde.mistake(
    "other_box",
    title="used a box kernel of the wrong width",
    says="{got} comes from the other kind of box. One reaches h to each side and the other is h "
    "wide in all; the question says which it wants.",
    hint="How far to each side does the question's kernel reach?",
)
def _(x: ArrayLike, at: ArrayLike, bandwidth: float, *, kernel: str = "gaussian") -> Any:
    only_if(kernel in ("parzen", "uniform"))
    return kde(x, at, bandwidth, kernel="uniform" if kernel == "parzen" else "parzen")


@kde.mistake(
    "wide_window",
    title="counted the values within h to each side",
    says="{got} comes from counting the values within h to each side. This window is h wide in "
    "all, so it reaches h/2.",
    hint="How far to each side does the question's kernel reach?",
)
def _(x: ArrayLike, at: ArrayLike, bandwidth: float, *, kernel: str = "gaussian") -> Any:
    only_if(kernel == "parzen")
    return kde(x, at, bandwidth, kernel="uniform") * 2 ** _features(x)
