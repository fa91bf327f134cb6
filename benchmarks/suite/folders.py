"""Making a data set of CIFAR-10's JPEGs, as a multiple of the time that bare Pillow takes to decode them."""

import io
import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.suite.kit import Figure, Target, Version
from tests.server.client import post

TARGET = Target(2)
READING = """
    import os, pathlib, zipfile, numpy, torch
    from PIL import Image
    from cnnviz.work import finish
    {reader} as read

    torch.set_num_threads(1)
    path = pathlib.Path({path!r})

    def bare():
        if path.is_dir():
            files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        else:
            archive = zipfile.ZipFile(path)
            files = (archive.open(x) for x in archive.infolist() if not x.is_dir())
        return [numpy.asarray(Image.open(file)) for file in files]
"""


def share_of(cifar: Path, folder: Path, every: int) -> Path:
    if not folder.exists():
        for path in sorted(cifar.glob("*/*/*"))[::every]:
            (link := folder / path.relative_to(cifar)).parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)
    return folder


def sized_folders(version: Version) -> dict[str, Path]:
    cifar = version.cifar()
    return {"6,000": share_of(cifar, version.scratch / "cifar-tenth", 10), "60,000": cifar} if cifar else {}


def zipped(folder: Path, scratch: Path) -> Path:
    if not (path := scratch / f"{folder.name}.zip").exists():
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)
    return path


def reading(version: Version) -> Iterator[Figure]:
    reader = "own import from_path" if version.is_earlier else "opening import training_data"
    for count, folder in sized_folders(version).items():
        for form, path in (("folder", folder), ("zip", zipped(folder, version.scratch))):
            setup = READING.format(reader=f"from cnnviz.datasets.{reader}", path=str(path))
            ours, bare = version.seconds(setup, "finish(read(path))", "bare()", rounds=1)
            title = f"Reading a {form} of {count} pictures"
            yield Figure(title, "Python", ours / bare, "times", (f"Pillow's {bare:.1f} s", 1), TARGET)


def uploading(version: Version) -> Iterator[Figure]:
    """A folder as the page sends it. The server also stores the data set, and the files as they came."""
    if not (folders := sized_folders(version)):
        return
    with version.server() as server:
        for count, folder in folders.items():
            files = {x.relative_to(folder).as_posix(): x.read_bytes() for x in folder.glob("*/*/*")}
            listing = json.dumps([(name, len(content)) for name, content in files.items()])
            body = b"".join([listing.encode(), b"\n", *files.values()])

            began = time.perf_counter()
            for content in files.values():
                np.asarray(Image.open(io.BytesIO(content)))
            bare = time.perf_counter() - began
            reply = post(server, "upload-data?title=CIFAR&form=folder", body).text
            ours = time.perf_counter() - began - bare
            assert '"key"' in reply, reply[-500:]
            title = f"Uploading a folder of {count} pictures"
            yield Figure(title, "socket", ours / bare, "times", (f"Pillow's {bare:.1f} s", 1), TARGET)


CASES = [reading, uploading]
