"""One written number: its digits, decimal mark, thousands, exponent and per cent sign."""

import math
import re

from grader.values.reading import Ambiguous, Reading, Unreadable, quote

# Digits with whatever marks lie between them. A space counts only before a group of three.
DIGITS = r"(?:[1-9]\d{0,2}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,'_]\d+)*\.?|[.,]\d+)"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<digits>{DIGITS})"
    r"(?:[eE](?P<e>[-+]?\d{1,9})"
    r"| ?[*xX] ?10 ?\^ ?(?:(?P<ten>[-+]?\d{1,9})|\((?P<held>[-+]?\d{1,9})\)))?"
    r" ?(?P<percent>%|per ?cent)?",
    re.ASCII,
)
_PLAIN = re.compile(r"(\d*)(?:([.,])(\d*))?")
_ONE_MARK = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
# In threes, or in the Indian way: 12,34,567.
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([.,'_ ])(?:\d{3}\2)*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})(?:([.,])(\d*))?"
)
_MARKS = {",": "comma", ".": "point", " ": "space"}
TOO_LARGE = "is too large to work with: the limit is about 1e308."


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text) is not None


def read_numeral(text: str, decimal: str | None) -> Reading | None:
    """None unless `text` is a number with no arithmetic in it."""
    match = _NUMERAL.fullmatch(text)
    if match is None:
        return None
    whole, fraction, note = split_digits(match["digits"], decimal)
    power = int(match["e"] or match["ten"] or match["held"] or 0) - 2 * bool(match["percent"])
    value = float(f"{match['sign']}0{whole}.{fraction}e{power}")
    unit = float(f"1e{power - len(fraction)}")
    if math.isinf(value) or math.isinf(unit):
        raise Unreadable(f"{quote(text)} {TOO_LARGE}")
    return Reading(value + 0.0, note, unit)


def split_digits(digits: str, decimal: str | None) -> tuple[str, str, str]:
    """The digits before and after the decimal mark, and a note on how the marks were read."""
    one_mark = _ONE_MARK.fullmatch(digits)
    if one_mark and one_mark[1] == "," and decimal is None:
        raise Ambiguous(
            f"{quote(digits)} could be {digits.replace(',', '')} or {digits.replace(',', '.')}. "
            "Write the one that you mean, with no comma."
        )
    plain = _PLAIN.fullmatch(digits)
    if plain and not (one_mark and one_mark[1] != (decimal or ".")):
        unexpected = plain[2] == "," and decimal != ","
        return plain[1], plain[3] or "", "The comma was read as a decimal mark." * unexpected
    grouped = _GROUPED.fullmatch(digits)
    if grouped is None or (between := grouped[2] or ",") == grouped[3]:
        raise Unreadable(
            f"The marks in {quote(digits)} do not make a number. "
            "Use one decimal point, and nothing between the thousands."
        )
    note = f"The {_MARKS[between]} was read as separating thousands." if between in _MARKS else ""
    return grouped[1].replace(between, ""), grouped[4] or "", note


def decimal_marks(text: str) -> set[str]:
    """The decimal marks that the numbers in `text` show beyond doubt."""
    marks = set()
    for digits in re.findall(DIGITS, text):
        plain, grouped = _PLAIN.fullmatch(digits), _GROUPED.fullmatch(digits)
        if plain and plain[3] and not _ONE_MARK.fullmatch(digits):
            marks.add(plain[2])
        elif grouped and not plain:
            marks.add(grouped[3] or {",": ".", ".": ","}.get(grouped[2] or ",", ""))
    return marks - {""}
