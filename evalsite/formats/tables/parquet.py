"""Read a Parquet file into records, like those of a JSON file."""

from collections.abc import Iterator

from evalsite.formats.errors import InputError
from evalsite.formats.files import MAX_FILE_BYTES, MAX_TABLE_BYTES, unpacked_size_error
from evalsite.formats.json_records import Batch, Record
from evalsite.formats.places import NumberedPlaces
from evalsite.formats.scratch import Scratch

MAGIC = b"PAR1"
MOST_ROWS_AT_ONCE = 64
BYTES_FOR_A_CELL = 32  # about what even an empty one takes in memory
BYTES_IN_A_BATCH = 2**20


def is_parquet(data: Scratch) -> bool:
    return data.read(0, len(MAGIC)) == MAGIC == data.read(max(0, data.size - 4), len(MAGIC))


def parquet_batches(name: str, data: Scratch) -> Iterator[Batch]:
    """Yield the rows with their places. The size limit holds for what the file unpacks to."""
    records: list[Record] = []
    count = held = 0

    def batch() -> Batch:
        numbers = range(count - len(records) + 1, count + 1)
        return Batch(NumberedPlaces(f"{name}, row ", numbers), records)

    for rows, size in _unpacked(name, data):
        records += rows
        count += len(rows)
        held += size
        if held >= BYTES_IN_A_BATCH:
            yield batch()
            records, held = [], 0
    if records:
        yield batch()


def _unpacked(name: str, data: Scratch) -> Iterator[tuple[list[Record], int]]:
    """Yield a few rows at a time, with about how many bytes they take."""
    import pyarrow  # slow to load, and most commands never need it
    import pyarrow.parquet

    too_large = unpacked_size_error(name, MAX_TABLE_BYTES)
    try:
        file = pyarrow.parquet.ParquetFile(
            data.open(), buffer_size=BYTES_IN_A_BATCH, pre_buffer=False
        )
        metadata = file.metadata
        bytes_for_a_row = metadata.num_columns * BYTES_FOR_A_CELL
        size = metadata.num_rows * bytes_for_a_row
        group_sizes = [
            metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups)
        ]
        if max(size, sum(group_sizes)) > MAX_TABLE_BYTES:
            raise too_large
        # A long value that is stored once may fill every row, so each could be a group's size.
        rows_at_once = min(MOST_ROWS_AT_ONCE, MAX_FILE_BYTES // max([1, *group_sizes]) or 1)
        # A dictionary column would be counted once here, and copied for each row below.
        plain_schema = pyarrow.schema(
            field.with_type(field.type.value_type)
            if pyarrow.types.is_dictionary(field.type)
            else field
            for field in file.schema_arrow
        )
        for packed in file.iter_batches(rows_at_once, use_threads=False):
            batch = packed.cast(plain_schema)
            size += batch.nbytes
            if size > MAX_TABLE_BYTES:
                raise too_large
            yield batch.to_pylist(), batch.nbytes + len(batch) * bytes_for_a_row
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: not a whole Parquet file ({error}).") from error
