import io

from openpyxl import Workbook


def workbook(*sheets, styles=None):
    """An .xlsx file's bytes. `styles` gives number formats by cell, for the first sheet."""
    book = Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        for row in rows:
            sheet.append(row)
    for cell, style in (styles or {}).items():
        book.active[cell].number_format = style
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()
