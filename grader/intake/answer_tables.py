"""One student's answers in a table: a row for each question, or a column for each."""

import re
from collections.abc import Sequence

from grader.files.tables import Rows
from grader.intake.answer_lines import Pair
from grader.intake.question_ids import QuestionIds, canonical_id

ANSWER_KEY = re.compile(r"(?:my|your|final|student)?(?:answers?|values?|responses?|results?)")

_NUMERIC = re.compile(r"[-+−–.]*[\d\[(]")
_LINE = re.compile(r"([^:=]{1,80})[:=] *[-+−–.\[(]*\d[^A-DF-Za-df-z?]*")


def holds_lines(sheet: Rows, ids: QuestionIds) -> bool:
    """Whether this is no table, but lines of `id: value` that were pasted into one."""
    lines = (_LINE.fullmatch(row[0]) for row in sheet.rows)
    return any(line and ids.find(line[1]) for line in lines)


def read_sheet(sheet: Rows, ids: QuestionIds) -> list[Pair]:
    found = [{c: q for c, cell in enumerate(row) if (q := ids.find_in(cell))} for row in sheet.rows]
    holding = [index for index, questions in enumerate(found) if questions]
    if not holding:
        return []
    top = max(holding, key=lambda index: len(found[index]))
    nothing_beside = not any(sheet.rows[top][max(found[top]) + 1 :])
    if len(found[top]) > len(holding) or (len(holding) == 1 and nothing_beside):
        return [
            Pair(question, row[column], line)
            for row, line in zip(sheet.rows[top + 1 :], sheet.lines[top + 1 :], strict=True)
            for column, question in found[top].items()
            if column < len(row) and not _holds_prose(row, sheet.rows[top])
        ]
    columns = [min(found[index]) for index in holding]
    return _read_rows(sheet, max(sorted(set(columns)), key=columns.count), holding[0], ids)


def _holds_prose(row: Sequence[str], header: Sequence[str]) -> bool:
    """As a note below the table does."""
    return sum(map(bool, row)) == 1 < sum(map(bool, header)) and not _NUMERIC.match("".join(row))


def _read_rows(sheet: Rows, id_column: int, first: int, ids: QuestionIds) -> list[Pair]:
    start, column = first, id_column + 1
    header: Sequence[str] = ()
    for index, row in enumerate(sheet.rows[:first]):
        named = [c for c, cell in enumerate(row) if ANSWER_KEY.fullmatch(canonical_id(cell[:80]))]
        if named and named[0] != id_column:
            start, column, header = index + 1, named[0], row
    pairs: list[Pair] = []
    above = 0
    for row, line in zip(sheet.rows[start:], sheet.lines[start:], strict=True):
        key = row[id_column] if id_column < len(row) else ""
        text = _answer(row, column, header, sheet.delimiter)
        if key:
            pairs.append(Pair(key, text, line, tuple(filter(ids.is_other_exercise, row[:column]))))
            above = line
        elif line == above + 1 and pairs and _NUMERIC.match(text):
            # A matrix or a column vector, laid out in cells.
            pairs[-1].text = f"{pairs[-1].text}\n{text}".strip()
            above = line
    return pairs


def _answer(row: Sequence[str], column: int, header: Sequence[str], delimiter: str) -> str:
    """The answer's cell, with those that it spills into for want of quotes."""
    cells = list(row[column : column + 1])
    spare = len(row) - len(header) if any(header[column + 1 :]) else len(row)
    brackets = 0
    for cell in row[column + 1 :]:
        brackets += sum(map(cells[-1].count, "[(")) - sum(map(cells[-1].count, "])"))
        is_remark = _NUMERIC.match(cells[0]) and not _NUMERIC.match(cell)
        if brackets <= 0 and (not cell or not cells[0] or is_remark or len(cells) > spare):
            break
        cells.append(cell)
    if len(cells) == 1:
        return cells[0]
    return (delimiter if delimiter in (",", ";") else "; ").join(cells)
