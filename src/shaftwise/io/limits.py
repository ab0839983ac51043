"""What a file may ask of this machine. Past a limit it is refused before the work is done."""

from pathlib import Path

from shaftwise.core.errors import ShaftwiseError

MIB = 1 << 20

# The largest acquisition systems have a few hundred channels.
MAX_CHANNELS = 2048
# Random-kernel methods write 10,000 features a row, and a spreadsheet ends at 16,384 columns.
MAX_COLUMNS = 20_000
# Room for that many columns at full precision.
MAX_LINE_CHARACTERS = MIB
# A sheet takes 32 bytes for every cell up to its last one, empty or not. This is a full sheet of 32 columns.
MAX_SHEET_CELLS = 32 << 20
# Rigs nest structs or groups three or four deep.
MAX_NESTING = 32
MAX_VARIABLES = 100_000
# A machine file or a recipe is a page or two.
MAX_SETTINGS_BYTES = MIB
# Parsed, JSON takes about ten times its size.
MAX_JSON_BYTES = 256 * MIB
# For formats that are held in memory whole.
MAX_LOADED_BYTES = 4096 * MIB
# Measured signals pack by 2 to 20 times. A dead channel packs far better, so small files are let through.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 256 * MIB


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a file that unpacks to `size` bytes, if that is large and far more than it takes on disk."""
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * path.stat().st_size):
        raise ShaftwiseError(
            f"{path} unpacks to more than {MAX_PACKING_RATIO} times its size, which is past the limit. "
            "If it is a real recording, save it without compression."
        )


def check_loaded(path: Path, size: int) -> None:
    """Refuse a file that would take `size` bytes of memory, if that is too much or it is packed too tightly."""
    check_unpacked(path, size)
    if size > MAX_LOADED_BYTES:
        raise ShaftwiseError(
            f"{path} holds more than {MAX_LOADED_BYTES // MIB} MiB, the limit for its format. "
            "Split it, or save it as Parquet, WAV, TDMS or HDF5."
        )


def check_count(name: object, count: int, limit: int, things: str) -> None:
    """Refuse the input `name` if `count` is over `limit`. `things` says what is counted, for the message."""
    if count > limit:
        raise ShaftwiseError(f"{name} is past the limit of {limit:,} {things}. Export a smaller part of it.")


def check_columns(name: object, count: int) -> None:
    """Refuse the table `name` if its `count` of columns is past the limit."""
    if count > MAX_COLUMNS:
        raise ShaftwiseError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns. If its samples run along a row, save them in a"
            " column."
        )


def check_channels(name: object, count: int) -> None:
    """Refuse the recording `name` if its `count` of channels is past the limit."""
    if count > MAX_CHANNELS:
        raise ShaftwiseError(
            f"{name} has {count:,} channels, past the limit of {MAX_CHANNELS:,}. "
            "Save it with one column for each channel and one row for each sample."
        )
