"""Changing some cells of a CSV file, and no other byte of it."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping

# A file that is not UTF-16 is taken byte by byte: its delimiters are ASCII, as is all we write.
_ENCODINGS = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be", BOM_UTF8: "latin-1"}


def with_cells(data: bytes, delimiter: str, changes: Mapping[int, Mapping[int, str]]) -> bytes:
    """`data` with new text in some cells, by the line of each row and its place in the file."""
    mark = next(filter(data.startswith, _ENCODINGS), b"")
    encoding = _ENCODINGS.get(mark, "latin-1")
    text = data.removeprefix(mark).decode(encoding)
    starts = [0, *(end.end() for end in re.finditer("\r\n?|\n", text))]
    pieces, done = [], 0
    for line, own in sorted(changes.items()):
        start = starts[line - 1]
        cells = _cells(text, start, delimiter)
        end = start + len(delimiter.join(cells))
        # Some programs drop the empty cells that end a row.
        cells += [""] * (max(own) + 1 - len(cells))
        for place, new in own.items():
            quoted = delimiter in new or cells[place].startswith('"')
            cells[place] = f'"{new}"' if quoted else new
        pieces += [text[done:start], delimiter.join(cells)]
        done = end
    return mark + "".join([*pieces, text[done:]]).encode(encoding)


def _cells(text: str, start: int, delimiter: str) -> list[str]:
    """The cells of the row that begins at `start`, with their quotes and spaces."""
    cell = re.compile(rf'(?: *"[^"]*(?:""[^"]*)*")?[^{re.escape(delimiter)}\r\n]*')
    cells = []
    while match := cell.match(text, start):
        cells.append(match[0])
        if not text.startswith(delimiter, match.end()):
            break
        start = match.end() + 1
    return cells
