"""The features that a user names for a disparity."""

from fairbench.core.data import Schema


def column_named(schema: Schema, name: str) -> int:
    names = [column.name for column in schema.columns]
    if name not in names:
        from fairbench.datasets.reading.values import find_column

        name = find_column(name, names, "feature")
    return names.index(name)


def columns_named(schema: Schema, joined: str | None) -> list[int]:
    """The positions of names joined by '+', or of all columns."""
    if joined is None:
        return list(range(len(schema.columns)))
    is_one_name = any(column.name == joined for column in schema.columns)  # it may hold a plus
    names = [joined] if is_one_name else joined.split("+")
    return sorted({column_named(schema, name) for name in names})
