"""Bytes to text."""

import gzip
import io
import locale
from pathlib import Path

import charset_normalizer

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.limits import MIB, check_loaded

# A file of numbers with one µ or ² in its header gives a detector too little to tell code pages apart by:
# offered all of them, it reads m/s² as Japanese. So the code page is this computer's, as it is in Excel.
CODE_PAGE = locale.getencoding() if locale.getencoding().startswith("cp") else "cp1252"
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", CODE_PAGE]
# An odd-looking header is no reason to refuse the numbers under it.
ANY_MESS = 5.0


def decode(data: bytes, name: object) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    match = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=ANY_MESS).best()
    if match is None:
        raise ShaftwiseError(
            f"{name} is not in a format or a text encoding that Shaftwise reads. Save it as CSV in UTF-8."
        )
    return str(match).removeprefix("\ufeff"), match.encoding


def is_gzipped(path: Path) -> bool:
    """Whether the file's name ends in .gz."""
    return path.suffix.casefold() == ".gz"


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def first_bytes(path: Path, count: int) -> bytes:
    """The first `count` bytes of the file, unpacked if it is gzipped."""
    with _open(path) as stream:
        return stream.read(count)


def all_bytes(path: Path) -> bytes:
    """The whole file, unpacked if it is gzipped. One that is past the limits on size is refused."""
    check_loaded(path, path.stat().st_size)
    blocks: list[bytes] = []
    with _open(path) as stream:
        while block := stream.read(MIB):
            blocks.append(block)
            check_loaded(path, (len(blocks) - 1) * MIB)
    return b"".join(blocks)
