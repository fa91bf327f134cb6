"""The files in a folder, a zip or an uploaded folder. Nothing is ever unpacked onto the disk."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any, BinaryIO, NamedTuple

from pydantic import Field, NonNegativeInt, TypeAdapter

from cnnviz.errors import CnnvizError

MAX_FILES = 300_000  # a zip made on a Mac has a shadow for every file
MAX_ARCHIVE_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 8 * 10**9
MAX_LISTING_BYTES = 64 * 10**6
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)
DAMAGED_MEMBER = "It is damaged inside the zip."

Progress = Callable[[], float]


@contextmanager
def named_in_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CnnvizError(f"{name} cannot be read: {error.strerror}.") from error
    except CnnvizError as error:
        # The path of a single file need not be followed by its name.
        if str(error).startswith(last := Path(name).name) and str(error)[len(last) :][:1] in ":,/ ":
            raise CnnvizError(name.removesuffix(last) + str(error)) from error
        raise CnnvizError(f"{name}: {error}") from error


class Entry(NamedTuple):
    path: str  # with slashes
    size: int
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        try:
            with self.open() as file:
                return file.read(self.size + 1)
        except DAMAGE as error:
            raise CnnvizError(DAMAGED_MEMBER) from error

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Progress]]:
        """To read bit by bit, through gzip if need be, and to ask what share has been read."""
        try:
            with self.open() as file:
                is_packed = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                content = gzip.GzipFile(fileobj=file) if is_packed else file

                def progress() -> float:
                    if is_packed and content.tell() > MAX_UNPACKED_BYTES:
                        raise CnnvizError(
                            f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB."
                        )
                    return min(1, file.tell() / max(1, self.size))

                yield content, progress
        except (*DAMAGE, gzip.BadGzipFile) as error:
            raise CnnvizError("It is damaged or cut short.") from error

    def named_in_errors(self) -> AbstractContextManager[None]:
        return named_in_errors(self.path)


def _limited(entries: Iterable[Entry]) -> list[Entry]:
    listed = list(islice(entries, MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise CnnvizError(f"It holds more than the limit of {MAX_FILES:,} files.")
    return listed


@dataclass(slots=True)
class _OnDisk:
    """It opens a file. There is one for each picture, and this is far smaller than a closure."""

    folder: str
    path: str

    def __call__(self) -> IO[bytes]:
        return open(f"{self.folder}/{self.path}", "rb")  # noqa: PTH123


def of_file(path: Path) -> Entry:
    return Entry(path.name, path.stat().st_size, _OnDisk(str(path.parent), path.name))


def in_folder(folder: Path) -> list[Entry]:
    def walk(here: str, prefix: str, above: frozenset[str]) -> Iterator[Entry]:
        if (real := os.path.realpath(here)) in above:  # links can loop
            return
        with suppress(PermissionError) if prefix else nullcontext(), os.scandir(here) as items:
            for item in items:
                if item.is_dir():
                    yield from walk(item.path, f"{prefix}{item.name}/", above | {real})
                elif item.is_file():
                    yield Entry(path := prefix + item.name, item.stat().st_size, _OnDisk(root, path))
                else:  # a pipe would never end
                    yield Entry(prefix + item.name, 0, io.BytesIO)

    root = str(folder)
    return _limited(walk(root, "", frozenset(map(str, folder.resolve().parents))))


def _check_zip_size(size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise CnnvizError(f"A zip is at most {MAX_ARCHIVE_BYTES // 10**9} GB.")


def in_zip(file: IO[bytes]) -> list[Entry]:
    _check_zip_size(file.seek(0, io.SEEK_END))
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

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        # The other methods unpack a whole block at once, however large it turns out.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CnnvizError(
                "It is packed with an unusual method. Zip it again with the usual one, Deflate."
            )
        try:
            return archive.open(member)
        except Exception as error:  # zipfile has no one error for it
            raise CnnvizError(DAMAGED_MEMBER) from error

    return _limited(
        Entry(x.filename.replace("\\", "/"), x.file_size, partial(open_member, x)) for x in members
    )


def inside(entry: Entry, folder: str) -> list[Entry]:
    """The files in a zip that is itself one of several files, as if they were in that folder."""
    _check_zip_size(entry.size)  # inside another zip, even finding its end would be slow
    try:
        return [member._replace(path=f"{folder}/{member.path}") for member in in_zip(entry.open())]
    except DAMAGE as error:
        raise CnnvizError(DAMAGED_MEMBER) from error


class _Window(io.RawIOBase):
    """One file of those that an upload holds one after another."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self.file, self.start, self.size, self.at = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = max(0, offset + (0, self.at, self.size)[whence])
        return self.at

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.start + self.at)
        content = self.file.read(max(0, min(len(buffer), self.size - self.at)))
        buffer[: len(content)] = content
        self.at += len(content)
        return len(content)


_LISTING = TypeAdapter(list[tuple[Annotated[str, Field(max_length=4096)], NonNegativeInt]])


def in_upload(file: BinaryIO) -> list[Entry]:
    """A folder as the page sends it: a line of JSON with each file's path and size, and then their bytes."""
    listing, at = _LISTING.validate_json(file.readline(MAX_LISTING_BYTES)), file.tell()

    def window(start: int, size: int) -> IO[bytes]:
        return io.BufferedReader(_Window(file, start, size))

    entries = []
    for path, size in listing:
        entries.append(Entry(path, size, partial(window, at, size)))
        at += size
    if at != file.seek(0, io.SEEK_END):
        raise CnnvizError("The folder did not arrive whole. Please choose it again.")
    # Zips that were chosen with other files, as train.zip is with labels.csv, count as folders.
    is_zip = re.compile(r"[^/]+\.zip", re.IGNORECASE).fullmatch
    return _limited(
        x for entry in entries for x in (inside(entry, entry.path[:-4]) if is_zip(entry.path) else [entry])
    )
