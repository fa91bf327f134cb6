"""What a program gives to `cnnviz.show` or `cnnviz.widget`: a model, and perhaps an example or data."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from torch import Tensor, nn

from cnnviz import zoo
from cnnviz.importers.pytorch.convert import as_batch, as_pictures, from_torch
from cnnviz.network import Network
from cnnviz.zoo import shown

AnyModel = nn.Module | Network | str | os.PathLike[str]


@dataclass(frozen=True)
class Given:
    network: Network
    example: Tensor | None = None  # C×H×W, as the network takes it
    name: str | None = None  # if the app has it already, and there is nothing to add

    def hand_over(self, folder: Path) -> tuple[str, str]:
        """Put it in a process's shown folder. Returns its name there, and the query that opens it."""
        title = re.sub(r"[^\w ()+,-]", "_", self.network.title)[:50]
        model = self.name or shown.write(folder, title, self.network, self.example)
        query = {"model": model} | ({} if self.example is None else {"example": "shown"})
        return model, urlencode(query, quote_via=quote)


def read_given(model: AnyModel, example: Any = None, **about: Any) -> Given:
    if not isinstance(model, Network | str | os.PathLike):
        return Given(from_torch(model, example, **about), as_pictures(as_batch(example))[0])
    network = model if isinstance(model, Network) else zoo.load(model, "cpu")
    if example is None and isinstance(model, str) and model in zoo.available():
        return Given(network, name=model)
    return Given(network, None if example is None else as_pictures(as_batch(example))[0])
