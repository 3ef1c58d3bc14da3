"""Dot products, norms and angles."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.arrays import Array, number, one_of, same_shape, vector
from grader.reference.conventions import only_if
from grader.reference.declare import NoSingleAnswer, reference
from grader.reference.mistakes import LAST_STEP_HINT
from grader.reference.steps import MOST_TERMS, Formula, Plot, Series, Step, added, factor, tex


def _pair(u: ArrayLike, v: ArrayLike) -> tuple[Array, Array]:
    u, v = vector(u, "u"), vector(v, "v")
    same_shape(u=u, v=v)
    return u, v


def _ends(v: Array) -> Array:
    """Enough of a long vector for a sum that will be abridged."""
    return v if len(v) <= MOST_TERMS else np.append(v[:MOST_TERMS], v[-1])


@reference
def dot(u: ArrayLike, v: ArrayLike) -> float:
    r"""The dot product $\sum_i u_i v_i$."""
    u, v = _pair(u, v)
    return math.fsum(u * v)


@dot.steps
def _dot_steps(result: float, u: ArrayLike, v: ArrayLike) -> Iterator[Step]:
    u, v = _pair(u, v)
    terms = [rf"{factor(a)} \times {factor(b)}" for a, b in zip(_ends(u), _ends(v), strict=True)]
    yield Formula(rf"u \cdot v = \sum_i u_i v_i = {added(terms)} = {tex(result)}")


@dot.mistake(
    "not_summed",
    title="did not add up the products in a dot product",
    says="{got} comes from multiplying entry by entry and stopping there. A dot product adds those "
    "products into one number: in numpy, u @ v and not u * v.",
    hint="What kind of object is a dot product?",
)
def _(u: ArrayLike, v: ArrayLike) -> Array:
    u, v = _pair(u, v)
    return u * v


@reference
def norm(v: ArrayLike, p: float | str = 2) -> float:
    r"""The length $(\sum_i |v_i|^p)^{1/p}$: Euclidean, unless `p` is given. `p=1` adds the
    absolute values, `p="max"` is the largest of them, and `p=0` counts those that are not zero."""
    sizes, p = np.abs(vector(v, "v")), _order(p)
    if p == 0:
        return float(np.count_nonzero(sizes))
    if p == 1:
        return math.fsum(sizes)
    if p == 2:
        return math.hypot(*sizes)
    largest = float(sizes.max())
    if p == math.inf or largest == 0:
        return largest
    return largest * float(np.sum((sizes / largest) ** p) ** (1 / p))


def _order(p: float | str) -> float:
    if isinstance(p, str):
        one_of(p, "p, unless it is a number,", "max", "inf")
        return math.inf
    if not (number(p, "p") >= 1 or p == 0):
        raise ValueError('p must be 0, at least 1, or "max".')
    return float(p)


@norm.steps
def _norm_steps(result: float, v: ArrayLike, p: float | str = 2) -> Iterator[Step]:
    v, p = vector(v, "v"), _order(p)
    power = tex(p)
    if p == 0:
        sums = rf"\text{{non-zero entries in }} {tex(v)}"
    elif p == 1:
        sums = r"\sum_i |v_i| = " + added([tex(abs(a)) for a in _ends(v)])
    elif p == 2:
        squares = added([f"{factor(a)}^2" for a in _ends(v)])
        sums = rf"\sqrt{{\sum_i v_i^2}} = \sqrt{{{squares}}}"
    elif p == math.inf:
        sums = rf"\max_i |v_i| = \max {tex(np.abs(v))}"
    else:
        powers = added([f"{factor(abs(a))}^{{{power}}}" for a in _ends(v)])
        sums = rf"\left({powers}\right)^{{1/{power}}}"
    yield Formula(rf"\lVert v \rVert_{{{power}}} = {sums} = {tex(result)}")


@norm.mistake(
    "root_omitted",
    title="left the root out of a norm",
    says="{got} comes from the sum of the powers, before the root is taken. The root brings a "
    "length back to the units of the entries.",
    hint=LAST_STEP_HINT,
)
def _(v: ArrayLike, p: float | str = 2) -> float:
    only_if(1 < _order(p) < math.inf)
    return float(norm(v, p) ** _order(p))


@norm.mistake(
    "signs_kept",
    title="left the absolute values out of a norm",
    says="{got} comes from using the entries with their signs. A norm measures size, so take "
    "each entry's absolute value first.",
    hint="Look at how you treated the negative entries.",
)
def _(v: ArrayLike, p: float | str = 2) -> float:
    only_if(_order(p) in (1, math.inf))
    v = vector(v, "v")
    return math.fsum(v) if p == 1 else float(v.max())


@norm.mistake(
    "other_norm",
    title="mixed up the L1 and L2 norms",
    says="{got} comes from the other norm. The L1 norm adds the absolute values, and the L2 norm "
    "is the root of the sum of the squares.",
    hint="Check which norm the question asks for.",
)
def _(v: ArrayLike, p: float | str = 2) -> float:
    only_if(_order(p) in (1, 2))
    return norm(v, 3 - _order(p))


@reference
def unit_vector(v: ArrayLike) -> Array:
    """The vector of Euclidean length 1 in the direction of `v`."""
    length = norm(v)
    if length == 0:
        raise NoSingleAnswer("the zero vector has no direction.")
    return vector(v, "v") / length


@unit_vector.steps
def _(result: Array, v: ArrayLike) -> Iterator[Step]:
    yield from _norm_steps(norm(v), v)
    yield Formula(
        rf"\frac{{v}}{{\lVert v \rVert}} = \frac{{{tex(v)}}}{{{tex(norm(v))}}} = {tex(result)}"
    )


@unit_vector.mistake(
    "root_omitted",
    title="divided a vector by its squared length",
    says="{got} comes from dividing by the sum of squares. The length is that sum's square root.",
    hint="Work out the length of your vector: is it 1?",
)
def _(v: ArrayLike) -> Array:
    return unit_vector(v) / norm(v)


@reference
def cosine_similarity(u: ArrayLike, v: ArrayLike) -> float:
    r"""The cosine of the angle between two vectors, $u \cdot v / (\|u\| \|v\|)$."""
    u, v = _pair(u, v)
    if not (u.any() and v.any()):
        raise NoSingleAnswer("the zero vector has no direction.")
    # Scaling by a power of two avoids overflow, and keeps a right angle's cosine exactly 0.
    u, v = (np.ldexp(w, -math.frexp(np.abs(w).max())[1]) for w in (u, v))
    return float(np.clip(dot(u, v) / (norm(u) * norm(v)), -1, 1))


@cosine_similarity.steps
def _cosine_steps(result: float, u: ArrayLike, v: ArrayLike) -> Iterator[Step]:
    yield from _dot_steps(dot(u, v), u, v)
    yield Formula(
        r"\cos\theta = \frac{u \cdot v}{\lVert u \rVert \, \lVert v \rVert} = "
        rf"\frac{{{tex(dot(u, v))}}}{{{factor(norm(u))} \times {factor(norm(v))}}} = {tex(result)}"
    )


@cosine_similarity.mistake(
    "root_omitted",
    title="divided by squared lengths in a cosine",
    says="{got} comes from dividing by the two sums of squares. Each length is the square root of "
    "its sum.",
    hint="Check the two lengths.",
)
def _(u: ArrayLike, v: ArrayLike) -> float:
    return cosine_similarity(u, v) / (norm(u) * norm(v))


def _cancelled(a: Array, b: Array) -> Array:
    """a − b, with zero where only rounding separates them."""
    return np.where(np.abs(a - b) <= 2 * np.spacing(np.abs(a)), 0, a - b)


@reference
def angle(u: ArrayLike, v: ArrayLike, *, unit: str = "radians") -> float:
    """The angle between two vectors, from 0 to π, or with `unit="degrees"` from 0 to 180."""
    a, b = map(unit_vector, _pair(u, v))
    # The arccosine would lose every digit of an angle under 1e-8.
    radians = 2 * math.atan2(norm(_cancelled(a, b)), norm(_cancelled(a, -b)))
    return (
        radians
        if one_of(unit, "unit", "radians", "degrees") == "radians"
        else math.degrees(radians)
    )


@angle.steps
def _(result: float, u: ArrayLike, v: ArrayLike, *, unit: str = "radians") -> Iterator[Step]:
    u, v = _pair(u, v)
    cosine = cosine_similarity(u, v)
    yield from _cosine_steps(cosine, u, v)
    yield Formula(rf"\theta = \arccos({tex(cosine)}) = {tex(result)} \text{{ {unit}}}")
    if len(u) == 2:
        arrows = [
            Series("line", name, np.array([0, w[0]]), np.array([0, w[1]]))
            for name, w in (("u", u), ("v", v))
        ]
        title = "The two vectors, drawn from the origin"
        yield Plot(title, "first entry", "second entry", arrows, to_scale=True)


@angle.mistake(
    "degrees",
    title="gave an angle in degrees instead of radians",
    says="{got} comes from measuring the angle in degrees, and the question asks for radians. "
    "Multiply by π/180, or put your calculator in radian mode.",
    hint="Read the question again for the form in which it wants the angle.",
)
def _(u: ArrayLike, v: ArrayLike, *, unit: str = "radians") -> float:
    only_if(unit == "radians")
    return angle(u, v, unit="degrees")


@angle.mistake(
    "radians",
    title="gave an angle in radians instead of degrees",
    says="{got} comes from measuring the angle in radians, and the question asks for degrees. "
    "Multiply by 180/π.",
    hint="Read the question again for the form in which it wants the angle.",
)
def _(u: ArrayLike, v: ArrayLike, *, unit: str = "radians") -> float:
    only_if(unit == "degrees")
    return angle(u, v)


@angle.mistake(
    "cosine",
    title="gave the cosine instead of the angle",
    says="{got} comes from stopping at cos θ. The angle is the inverse cosine of that ratio.",
    hint=LAST_STEP_HINT,
)
def _(u: ArrayLike, v: ArrayLike, *, unit: str = "radians") -> float:
    return cosine_similarity(u, v)
