"""The bytes of a file, decompressed if its first bytes say that it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, cast

import zstandard

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError)
"""What a failing disk, or a damaged or truncated archive, raises."""
SUFFIXES = (".gz", ".xz", ".bz2", ".zst")

_BLOCK = 1 << 16


def decompressed(file: io.BufferedIOBase) -> BinaryIO:
    """Return the content of a file, which may be a pipe. The caller closes `file`."""
    start = file.read(10)
    stream = _join(chain([start], iter(partial(file.read1, _BLOCK), b"")))
    if start.startswith(b"\x1f\x8b"):
        return cast(BinaryIO, gzip.open(stream))
    if start.startswith(b"\xfd7zXZ\0"):
        return cast(BinaryIO, lzma.open(stream))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", start):
        return cast(BinaryIO, bz2.open(stream))
    # The second form is a skippable frame, which parallel compressors write first.
    if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", start):
        return _join(_zstd_blocks(stream))
    return stream


def with_start(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    """Return the first bytes, to a little past any blank ones, and the stream with them unread."""
    blocks = iter(partial(cast(io.BufferedIOBase, stream).read1, _BLOCK), b"")
    start = b""
    while not _is_telling(start) and len(start) < _BLOCK and (block := next(blocks, b"")):
        start += block
    return start, _join(chain([start], blocks))


def _is_telling(start: bytes) -> bool:
    """A short first line is wanted whole, but a pipe is not kept waiting for a second one."""
    return len(start.strip()) >= (16 if b"\n" in start else 128)


def read_failure(error: Exception) -> str:
    """Explain one of `READ_ERRORS`."""
    if isinstance(error, EOFError):
        return "the archive is truncated; the rest is missing"
    return f"the file is damaged ({error}); reading stopped"


def _zstd_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Decompress frame by frame: `zstandard.open` takes a truncated frame for a whole one."""
    decompressor = zstandard.ZstdDecompressor()
    frame, rest = decompressor.decompressobj(), b""
    # Four bytes can stand for 128 kB, so only small reads keep the output small.
    while block := rest or stream.read(256):
        if frame.eof:
            frame = decompressor.decompressobj()
        yield frame.decompress(block)
        rest = frame.unused_data
    if not frame.eof:
        raise EOFError


def _join(blocks: Iterator[bytes]) -> BinaryIO:
    return io.BufferedReader(_Blocks(blocks), _BLOCK)


class _Blocks(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(block))
        buffer[:size], self._rest = block[:size], block[size:]
        return size
