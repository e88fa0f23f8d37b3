"""A zip file whose entries keep their compressed bytes.

`zipfile` lists the entries. It cannot write one without compressing it again, which would change
its bytes, so entries are copied and written here.
"""

import struct
import zipfile
import zlib
from collections.abc import Mapping
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

from barkup import limits
from barkup.document.issues import DocumentError, unreadable
from barkup.text.wording import quote

SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER_SIZE = 30
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_VERSION = 20
_RAW_DEFLATE = -zlib.MAX_WBITS


class Entry(NamedTuple):
    """One file in an archive."""

    info: zipfile.ZipInfo
    record: bytes
    """The entry as it stands in the archive: its header, its compressed data and what follows."""

    def content(self) -> bytes:
        """Unpack the entry. No more is unpacked than the size that the archive states."""
        info, name = self.info, quote(self.info.filename)
        name_size, extra_size = struct.unpack_from("<HH", self.record, _LOCAL_HEADER_SIZE - 4)
        start = _LOCAL_HEADER_SIZE + name_size + extra_size
        data = self.record[start : start + info.compress_size]
        if info.compress_type == zipfile.ZIP_DEFLATED:
            try:
                data = zlib.decompressobj(_RAW_DEFLATE).decompress(data, info.file_size + 1)
            except zlib.error:
                raise broken(f"{name} cannot be unpacked") from None
        elif info.compress_type != zipfile.ZIP_STORED:
            raise broken(f"{name} is compressed by a method that Word does not read")
        if len(data) != info.file_size or zlib.crc32(data) != info.CRC:
            raise broken(f"{name} does not have its stated size and checksum")
        return data


class Archive(NamedTuple):
    """A whole zip file: its bytes, and the entries in them."""

    data: bytes
    entries: dict[str, Entry]
    """The entries in the order in which they are stored, by `entry_key`."""
    directory: bytes
    """All that follows the last entry."""

    def get(self, name: str) -> Entry | None:
        return self.entries.get(entry_key(name))

    def with_contents(self, contents: Mapping[str, bytes]) -> "Archive":
        """Give the archive with some entries replaced or added, and the rest copied as they are."""
        if not contents:
            return self
        entries = dict(self.entries)
        for name, content in contents.items():
            old = self.get(name)
            entries[entry_key(name)] = _packed(old.info.filename if old else name, content)
        records = b"".join([entry.record for entry in entries.values()])
        listing, offset = [], 0
        for entry in entries.values():
            listing.append(_directory_record(entry.info, offset))
            offset += len(entry.record)
        count, size = len(entries), sum(map(len, listing))
        end = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, count, count, size, offset, 0)
        directory = b"".join([*listing, end])
        return Archive(records + directory, entries, directory)


def entry_key(name: str) -> str:
    """Give the name by which an entry is looked up. Word ignores letter case in it."""
    return name.replace("\\", "/").lstrip("/").lower()


def broken(cause: str) -> DocumentError:
    """Make the error for a damaged file. `cause` ends its sentence."""
    return unreadable("bad-archive", f"This is not a sound Word file: {cause}.")


def read_archive(data: bytes) -> Archive:
    """List an archive's entries without unpacking any, or raise a `DocumentError`."""
    if not data.startswith(SIGNATURE):
        raise broken("it is not a zip archive")
    if data.count(b"PK\x01\x02") > limits.ARCHIVE_ENTRIES:
        raise broken(f"it has more than the limit of {limits.ARCHIVE_ENTRIES:,} entries")
    try:
        with zipfile.ZipFile(BytesIO(data)) as file:
            infos = sorted(file.infolist(), key=lambda info: info.header_offset)
            directory_start = file.start_dir
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError, struct.error):
        raise broken("its list of entries is damaged, or the file is cut off") from None
    if not infos or infos[0].header_offset:
        raise broken("its list of entries does not match its content")
    if sum(info.file_size for info in infos) > limits.UNPACKED_BYTES:
        raise broken(f"it unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**20} MB")
    bounds = pairwise([*(info.header_offset for info in infos), directory_start])
    entries: dict[str, Entry] = {}
    for info, (start, end) in zip(infos, bounds, strict=True):
        name, record = quote(info.filename), data[start:end]
        if len(record) < _LOCAL_HEADER_SIZE + info.compress_size or record[:4] != SIGNATURE:
            raise broken(f"{name} is not where the archive says, or overlaps another entry")
        if info.flag_bits & _ENCRYPTED:
            raise unreadable("protected-file", "This archive is encrypted with a password.")
        if entry_key(info.filename) in entries:
            raise broken(f"it has two entries named {name}")
        entries[entry_key(info.filename)] = Entry(info, record)
    return Archive(data, entries, data[directory_start:])


def _packed(name: str, content: bytes) -> Entry:
    info = zipfile.ZipInfo(name)
    data = zlib.compress(content, wbits=_RAW_DEFLATE)
    info.compress_type, info.CRC = zipfile.ZIP_DEFLATED, zlib.crc32(content)
    info.compress_size, info.file_size = len(data), len(content)
    info.flag_bits = 0 if name.isascii() else _UTF8_NAME
    return Entry(info, info.FileHeader(zip64=False) + data)


def _directory_record(info: zipfile.ZipInfo, offset: int) -> bytes:
    name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    year, month, day, hour, minute, second = info.date_time
    time, date = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
    how = struct.pack("<6H", _VERSION, _VERSION, info.flag_bits, info.compress_type, time, date)
    sizes = struct.pack("<3L", info.CRC, info.compress_size, info.file_size)
    return (
        b"PK\x01\x02" + how + sizes + struct.pack("<5H2L", len(name), 0, 0, 0, 0, 0, offset) + name
    )
