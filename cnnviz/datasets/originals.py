"""A data set's pictures as they came, so that any model can be given them in the way that it takes them."""

import io
import sys
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import torch
from torch import Tensor


def packed(image: Tensor) -> bytes:
    np.save(file := io.BytesIO(), image.contiguous().numpy(), allow_pickle=False)
    return file.getvalue()


def unpacked(content: bytes) -> Tensor:
    return torch.from_numpy(np.load(io.BytesIO(content), allow_pickle=False))


class Originals:
    """They wait in a temporary file until the data set is written."""

    def __init__(self, folder: Path | None = None, room: int = sys.maxsize) -> None:
        self.file, self.room = TemporaryFile(dir=folder), room  # noqa: SIM115
        self.names: list[str] = []
        self.spans: list[tuple[int, int]] = []  # where each starts and ends in the file
        self.size, self.dropped = 0, False

    def close(self) -> None:
        self.file.close()

    def add(self, name: str, content: bytes) -> None:
        """A picture's file, or an array's. It is empty where the prepared picture will do."""
        if self.size + len(content) > self.room:
            self.drop()
        start = self.size
        if not self.dropped:
            self.size += self.file.write(content)
        self.names.append(name)
        self.spans.append((start, self.size))

    def open(self, row: int) -> io.BytesIO:
        start, end = self.spans[row]
        self.file.seek(start)
        return io.BytesIO(self.file.read(end - start))

    def drop(self) -> None:
        """For want of room. The names stay."""
        self.file.seek(self.file.truncate(0))
        self.size, self.dropped, self.spans = 0, True, [(0, 0)] * len(self.spans)

    def keep_only(self, rows: Tensor) -> None:
        """`rows` is true for each one that stays."""
        kept = rows.nonzero().flatten().tolist()
        self.names, self.spans = [self.names[row] for row in kept], [self.spans[row] for row in kept]

    def tensors(self) -> dict[str, Tensor]:
        self.file.flush()
        names = [name.encode(errors="replace") for name in self.names]
        ends = np.cumsum([0, *map(len, names)])
        contents = np.memmap(self.file, np.uint8, "c") if self.size else np.empty(0, np.uint8)
        return {
            "originals": torch.from_numpy(contents),
            "original_spans": torch.tensor(self.spans),
            "names": torch.tensor(np.frombuffer(b"".join(names), np.uint8)),
            "name_spans": torch.tensor(np.column_stack([ends[:-1], ends[1:]])),
        }
