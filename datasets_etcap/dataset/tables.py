"""Random access to the rows of one config's split, a row group at a time."""

import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from datasets_etcap.dataset.manifest import DataFile, check_shard
from datasets_etcap.dataset.schema import Row
from datasets_etcap.errors import InputError


class ShardedTable:
    """It holds no open file, so it may be pickled or inherited by another process."""

    def __init__(self, folder: Path, files: list[DataFile]) -> None:
        self._paths = [folder / file["path"] for file in files]
        self._first_rows: list[int] = []
        self._groups: list[tuple[Path, int]] = []
        self._latest: tuple[int, pa.Table] | None = None
        rows = 0
        for path, file in zip(self._paths, files, strict=True):
            check_shard(folder, file)
            with _opened(path) as parquet:
                for group in range(parquet.num_row_groups):
                    self._first_rows.append(rows)
                    self._groups.append((path, group))
                    rows += parquet.metadata.row_group(group).num_rows

    def row(self, index: int) -> Row:
        group = bisect.bisect_right(self._first_rows, index) - 1
        latest = self._latest
        if latest is None or latest[0] != group:
            path, number = self._groups[group]
            with _opened(path) as parquet:
                latest = self._latest = (group, parquet.read_row_group(number, use_threads=False))
        return latest[1].slice(index - self._first_rows[group], 1).to_pylist()[0]

    def scan(self, *columns: str) -> Iterator[Row]:
        """Every row, with only these columns. A nested one is named by its Parquet path."""
        for path in self._paths:
            with _opened(path) as parquet:
                rows = parquet.read(columns, use_threads=False).to_pylist()
            yield from rows

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as parquet:
            yield parquet
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({' '.join(str(error).split())})") from None
