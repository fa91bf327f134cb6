import base64

import numpy as np

from cnnviz.lessons import COURSE
from cnnviz.lessons.kit.blocks import walk


class Shown:
    """What a lesson puts on its page, for one of its examples or for settings as a link would give them."""

    def __init__(self, path, example=None, own=None, **settings):
        lesson = COURSE[path]
        given = (lesson.examples[example] if example else {}) | settings
        given = {key: str(x) for key, x in given.items() if x is not None}
        self.page = lesson.page(lesson.settings.read(given, own))
        self.blocks = list(walk(self.page["sections"]))
        self.named = {block["name"]: block for block in self.blocks if block.get("name")}
        self.text = " ".join(block.get("text", "") for block in self.blocks)

    def __getitem__(self, name):
        """A block's numbers: rows for a matrix or a picture, and one number for a readout."""
        block = self.named[name]
        if block["type"] == "picture":
            levels = np.array([np.frombuffer(base64.b64decode(plane), np.int8) for plane in block["planes"]])
            return (levels.reshape(-1, *block["shape"]) * (block["limit"] / 127)).squeeze().tolist()
        values = np.reshape(block["values"], (-1, block.get("columns", 1)))
        return values.squeeze().tolist()

    @property
    def offers(self):
        return {
            caption: changes
            for block in self.blocks
            if block["type"] == "problem"
            for caption, changes in block["blocks"][1]["options"]
        }


def random_change(blocks, rng, slide):
    """What using one of these blocks' controls does to the settings. `slide` chooses a slider's value."""
    block = rng.choice([x for x in blocks if "key" in x or x["type"] == "buttons"])
    if block["type"] == "buttons":
        return rng.choice(block["options"])[1]
    if block["type"] == "matrix" or "within" in block:
        values = block.get("within") or block["values"]
        rows = np.reshape(
            [rng.randint(-30, 30) / 10 for _ in values], (-1, block.get("columns", len(values)))
        )
        return {block["key"]: ";".join(",".join(map(str, row)) for row in rows)}
    return {block["key"]: slide(block, rng)}
