"""The files in a folder, a zip or an uploaded folder. Nothing is ever unpacked onto the disk."""

import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple

from pydantic import Field, NonNegativeInt, TypeAdapter

from cnnviz.errors import CnnvizError
from cnnviz.inputs import MAX_FILE_BYTES

MAX_FILES = 300_000  # a zip made on a Mac has a shadow for every file
MAX_ARCHIVE_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 8 * 10**9
MAX_LISTING_BYTES = 64 * 10**6


class Entry(NamedTuple):
    path: str  # with slashes
    size: int
    read: Callable[[], bytes]


def _limited(entries: Iterable[Entry]) -> list[Entry]:
    listed = list(islice(entries, MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise CnnvizError(f"It holds more than the limit of {MAX_FILES:,} files.")
    return listed


def in_folder(folder: Path) -> list[Entry]:
    def walk() -> Iterable[Entry]:
        for parent, folders, names in os.walk(folder, followlinks=True):
            here = Path(parent)
            above = {each.resolve() for each in (here, *here.parents)} if folders else ()
            folders[:] = [name for name in folders if (here / name).resolve() not in above]  # links can loop
            for path in (here / name for name in names):
                size = path.stat().st_size if path.is_file() else 0
                yield Entry(path.relative_to(folder).as_posix(), size, path.read_bytes if size else bytes)

    return _limited(walk())


def in_zip(file: BinaryIO) -> list[Entry]:
    if file.seek(0, io.SEEK_END) > MAX_ARCHIVE_BYTES:
        raise CnnvizError(f"A zip is at most {MAX_ARCHIVE_BYTES // 10**9} GB.")
    try:
        try:
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS does not say that it is
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)  # the format's own code page, as Windows writes it
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise CnnvizError("It is not a zip file, or it is cut short.") from error
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    if any(member.flag_bits & 1 for member in members):
        raise CnnvizError("The zip has a password. Make one without.")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise CnnvizError(f"The zip unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB.")

    def read(member: zipfile.ZipInfo) -> bytes:
        # The other methods unpack a whole block at once, however large it turns out.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CnnvizError(
                "It is packed with an unusual method. Zip it again with the usual one, Deflate."
            )
        try:
            with archive.open(member) as packed:
                return packed.read(MAX_FILE_BYTES + 1)
        except Exception as error:  # zipfile and zlib have no common error
            raise CnnvizError("It is damaged inside the zip.") from error

    return _limited(Entry(x.filename.replace("\\", "/"), x.file_size, partial(read, x)) for x in members)


@contextmanager
def opened(path: Path) -> Iterator[list[Entry]]:
    """A folder or a zip. Any error while it is open gets its path."""
    try:
        with nullcontext() if path.is_dir() else path.open("rb") as file:
            yield in_zip(file) if file else in_folder(path)
    except OSError as error:
        raise CnnvizError(f"{path} cannot be read: {error.strerror}.") from error
    except CnnvizError as error:
        raise CnnvizError(f"{path}: {error}") from error


_LISTING = TypeAdapter(list[tuple[Annotated[str, Field(max_length=4096)], NonNegativeInt]])


def in_upload(file: BinaryIO) -> list[Entry]:
    """A folder as the page sends it: a line of JSON with each file's path and size, and then their bytes."""
    listing, at = _LISTING.validate_json(file.readline(MAX_LISTING_BYTES)), file.tell()

    def read(start: int, size: int) -> bytes:
        file.seek(start)
        return file.read(size)

    entries = []
    for path, size in listing:
        entries.append(Entry(path, size, partial(read, at, size)))
        at += size
    if at != file.seek(0, io.SEEK_END):
        raise CnnvizError("The folder did not arrive whole. Please choose it again.")
    return _limited(entries)
