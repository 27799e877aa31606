"""A model file with a valid checksum and a huge size or integer cannot exhaust the memory."""

import struct
import sys
import zlib

import pytest

from datasets import DATA_DIRECTORY
from mlx.classic import load
from process_status import read_status_field
from subprocesses import run_in_subprocess

# An archive is a header, a length-prefixed model kind, the fields, and a CRC-32. A field is a
# length-prefixed name, a type code, a uint64 row count, a uint64 column count, and the elements.
HEADER_SIZE = 12
CHECKSUM_SIZE = 4
FIELD_HEADER = struct.Struct("<cQQ")
ELEMENT_SIZES = {b"f": 4, b"d": 8, b"i": 4, b"q": 8, b"s": 1}
# The first value still fits in int32. The second overflows uint64 as a float32 byte count.
HUGE_VALUES = (2**31 - 2, 2**62)
MAX_EXTRA_BYTES = 2**28


def generate_oversized_archives(archive):
    """Yields variants of `archive`, which has no checksum, with one field changed.

    The field gets a huge row count, a huge column count, a huge first element if it is int64, or a
    huge count of empty rows.
    """

    def skip_string(offset):
        # The length prefix is a uint32.
        return offset + 4 + struct.unpack_from("<I", archive, offset)[0]

    field_end = skip_string(HEADER_SIZE)
    while field_end < len(archive):
        header_offset = skip_string(field_end)
        type_code, n_rows, n_columns = FIELD_HEADER.unpack_from(archive, header_offset)
        shape_offset, data_offset = header_offset + 1, header_offset + FIELD_HEADER.size
        field_end = data_offset + n_rows * n_columns * ELEMENT_SIZES[type_code]
        integer_offsets = [shape_offset, shape_offset + 8]
        if type_code == b"q" and field_end > data_offset:
            integer_offsets.append(data_offset)
        for value in HUGE_VALUES:
            for offset in integer_offsets:
                yield archive[:offset] + struct.pack("<Q", value) + archive[offset + 8 :]
            yield archive[:shape_offset] + struct.pack("<QQ", value, 0) + archive[field_end:]


def count_rejected_archives(scratch_path):
    """Loads each variant under a memory limit. Any error except ValueError propagates."""
    import resource  # not available on Windows

    paths = sorted(DATA_DIRECTORY.glob("format-1/*.mlxc"))
    for path in paths:
        load(path)  # imports every module and starts every thread before the limit applies
    limit = 1024 * read_status_field("VmSize") + MAX_EXTRA_BYTES  # VmSize is in KiB
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    rejected_count = 0
    for path in paths:
        variants = generate_oversized_archives(path.read_bytes()[:-CHECKSUM_SIZE])
        for index, archive in enumerate(variants):
            scratch_path.write_bytes(archive + struct.pack("<I", zlib.crc32(archive)))
            try:
                load(scratch_path)
            except ValueError:
                rejected_count += 1
            except BaseException as error:
                error.add_note(f"in variant {index} of {path.name}")
                raise
    return rejected_count


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and limits the address space")
def test_load_rejects_oversized_fields_under_a_memory_limit(tmp_path):
    assert run_in_subprocess(count_rejected_archives, tmp_path / "model.mlxc") > 1000
