"""A script: prints the cells in the largest sheet of the workbook on standard input, from A1 and empty or not.

If that takes more memory than its argument, in bytes, a signal ends it. It imports nothing of coolward, to start fast.
"""

import io
import resource
import sys

from python_calamine import CalamineError, CalamineWorkbook

_OWN_LIMIT = "Cell limit exceeded"  # the reader refuses 100 million cells, which would take 3 GB


def cells_in(book: CalamineWorkbook, name: str) -> int:
    try:
        row, column = book.get_sheet_by_name(name, load_merged_cells=False).end or (0, 0)
    except CalamineError as error:
        if _OWN_LIMIT in str(error):
            raise
        return 0  # a damaged sheet matters only if it is read, and is reported then
    return (row + 1) * (column + 1)


def main(most_bytes: int) -> None:
    most_bytes = min(limit for limit in (most_bytes, *resource.getrlimit(resource.RLIMIT_AS)) if limit > 0)
    resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        print(max((cells_in(book, name) for name in book.sheet_names), default=0))
    except CalamineError as error:
        if _OWN_LIMIT not in str(error):
            sys.exit(str(error))
        print(sys.maxsize)


if __name__ == "__main__":
    main(int(sys.argv[1]))
