"""Copy a SmolLM2 GGUF file, setting its pre-tokenizer to "smollm".

Ollama's converter does not recognise this pre-tokenizer and writes "default". That one
splits JSON punctuation differently from the model, so a replayed tool call misses the
prompt cache.
"""

import argparse
import os
import shutil
import struct
import sys
from pathlib import Path
from typing import BinaryIO

KEY = b"tokenizer.ggml.pre"
PRETOKENIZER = b"smollm"

UINT32, STRING, ARRAY = 4, 8, 9
SCALAR_BYTES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}


def read_int(file: BinaryIO, size: int) -> int:
    data = file.read(size)
    if len(data) < size:
        raise ValueError("the header is cut short")
    return int.from_bytes(data, "little")


def skip_value(file: BinaryIO, kind: int) -> None:
    if kind == ARRAY:
        item_kind = read_int(file, 4)
        for _ in range(read_int(file, 8)):
            skip_value(file, item_kind)
    elif kind == STRING:
        file.seek(read_int(file, 8), os.SEEK_CUR)
    elif kind in SCALAR_BYTES:
        file.seek(SCALAR_BYTES[kind], os.SEEK_CUR)
    else:
        raise ValueError(f"unknown value type {kind}")


def fixed_header(file: BinaryIO) -> bytes:
    """Return the new header with its padding, leaving `file` at the tensor data."""
    if file.read(4) != b"GGUF" or read_int(file, 4) not in (2, 3):
        raise ValueError("not a GGUF file of version 2 or 3")
    tensors, keys = read_int(file, 8), read_int(file, 8)

    alignment = 32
    span: tuple[int, int] | None = None
    for _ in range(keys):
        key = file.read(read_int(file, 8))
        kind = read_int(file, 4)
        start = file.tell()
        if (key, kind) == (b"general.alignment", UINT32):
            alignment = read_int(file, 4)
        else:
            skip_value(file, kind)
        if (key, kind) == (KEY, STRING):
            span = (start, file.tell())
    if span is None:
        raise ValueError(f"it has no {KEY.decode()}")

    for _ in range(tensors):
        skip_value(file, STRING)
        dimensions = read_int(file, 4)
        file.seek(8 * dimensions + 4 + 8, os.SEEK_CUR)  # shape, type, offset

    length = file.tell()
    file.seek(0)
    old = file.read(length)
    file.seek(-length % alignment, os.SEEK_CUR)

    # Tensor offsets count from the end of the padding, so the header may change size.
    value = struct.pack("<Q", len(PRETOKENIZER)) + PRETOKENIZER
    new = old[: span[0]] + value + old[span[1] :]
    return new + bytes(-len(new) % alignment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    args = parser.parse_args()
    try:
        with args.source.open("rb") as source:
            header = fixed_header(source)
            with args.target.open("xb") as target:
                target.write(header)
                shutil.copyfileobj(source, target)
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot fix {args.source}: {error}")


if __name__ == "__main__":
    main()
