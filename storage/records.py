"""Dataclasses as Parquet rows and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
from pydantic import TypeAdapter

from gac.storage.files import parquet_bytes

Record = TypeVar("Record")


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    """The converter of a type to and from plain data, which is slow to build."""
    return TypeAdapter(kind)


def records_to_parquet(records: Sequence[Any], metadata: dict[str, Any] | None = None) -> bytes:
    rows = [asdict(record) for record in records]
    return parquet_bytes(pa.Table.from_pylist(rows, metadata=metadata))


def records_from_table(table: pa.Table, kind: type[Record]) -> list[Record]:
    convert = TypeAdapter(kind).validate_python
    return [convert(row) for row in table.to_pylist()]
