"""The stated limits of a table."""

from fairbench.core.errors import InputError

MOST_ROWS = 2_000_000
MOST_COLUMNS = 1_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2**30


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The limit for a file is {MOST_BYTES / 2**30:g} GiB, unpacked. Use a sample."
        )


def check_size(rows: int, columns: int) -> None:
    for what, count, limit in [
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", rows * columns, MOST_CELLS),
    ]:
        if count > limit:
            raise InputError(
                f"The table has at least {count:,} {what}, and the limit is {limit:,}."
            )
