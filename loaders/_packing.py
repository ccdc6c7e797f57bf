"""Bytes kept as base64 text, which are never unpacked beyond the size that is expected."""

import base64
import sys
import zlib

COMPRESSIONS = ("zlib", "gzip", "zstd")

_GZIP_HEADER = 16


def pack(data: bytes) -> str:
    """Compress with zlib, and write as base64."""
    return base64.b64encode(zlib.compress(data)).decode()


def unpack(text: str, compression: str, size: int) -> bytes:
    """Return exactly `size` bytes, or raise ValueError. An empty `compression` means none."""
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValueError("the cells are not valid base64") from None
    whole = True
    if compression:
        # One byte more than is wanted tells too much from just enough.
        data, whole = _decompress(data, compression, size + 1)
    if len(data) > size:
        raise ValueError(f"the cells hold more than the {size:,} bytes of their width and height")
    if not whole:
        raise ValueError(f"the cells are not valid {compression} data")
    if len(data) < size:
        raise ValueError(f"the cells hold {len(data):,} bytes, but their size calls for {size:,}")
    return data


def _decompress(data: bytes, compression: str, most: int) -> tuple[bytes, bool]:
    """Return up to `most` bytes, and whether the stream came to its proper end."""
    if compression == "zstd":
        return _decompress_zstd(data, most)
    stream = zlib.decompressobj(zlib.MAX_WBITS + _GZIP_HEADER * (compression == "gzip"))
    try:
        return stream.decompress(data, most), stream.eof
    except zlib.error:
        return b"", False


def _decompress_zstd(data: bytes, most: int) -> tuple[bytes, bool]:
    # Imported here so that other files do not pay for it at start-up.
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()
    try:
        return stream.decompress(data, most), stream.eof
    except zstd.ZstdError:
        return b"", False
