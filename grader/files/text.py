"""Bytes to text."""

from pathlib import Path

from charset_normalizer import from_bytes

from grader.errors import InputError

# In order of preference. The library's own ranking misreads short files, such as ½ in UTF-8.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, file: object) -> str:
    """The text of a file, without a byte-order mark and with `\\n` for every line end."""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10.0, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252.", file)
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int) -> bytes:
    """The bytes of one of the instructor's files, which may hold at most `limit`."""
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", path) from None
    if len(data) > limit:
        raise InputError(f"is larger than the limit of {limit / 2**20:g} MB.", path)
    return data
