"""One streaming pass over a text file, which enforces the limits before anything is parsed."""

from pathlib import Path

import charset_normalizer
import numpy as np

from .files import open_bytes
from .header import HEAD_ROWS
from .limits import check_limit

# In order of preference. A table has too little prose to tell other code pages from Windows'.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
CHUNK = 1 << 20
WINDOWS_TEXT = "Read as Western Windows text. If names look odd, set dataset.encoding."


def scan(path: Path) -> tuple[int, bytes]:
    """The number of lines, and the first stretch that is not ASCII. The limits are enforced."""
    size = lines = unbroken = cells = 0
    accented = b""
    with open_bytes(path) as stream:
        while chunk := stream.read(CHUNK):
            codes = np.frombuffer(chunk, np.uint8)
            ends = np.count_nonzero(codes == ord("\n")) or chunk.count(b"\r")
            size, lines = size + len(chunk), lines + int(ends)
            unbroken = 0 if ends else unbroken + len(chunk)
            cells += max(int(np.count_nonzero(codes == mark)) for mark in b",;\t")
            check_limit("values", cells)
            check_limit("bytes", size)
            check_limit("bytes in a line", unbroken)
            check_limit("rows", lines - HEAD_ROWS)
            if not (accented or chunk.isascii()):
                accented = chunk
                while not accented[-4:].isascii() and (rest_of_letter := stream.read(4)):
                    accented += rest_of_letter
                    check_limit("bytes in a line", len(accented))
    return lines, accented


def encoding_of(sample: bytes) -> str:
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=np.inf)
    return min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")
