"""A deep network folded into blocks, found from its wiring and its modules' names.

A block is a run of layers. There may be a cut between each layer that has weights and the next. The best
cuts cross no skip connection, and part modules that are far apart in the tree of names.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from string import digits

from cnnviz.network.architecture import Architecture

FEWEST_LAYERS = 14  # fewer fit on a screen as they are
DEEP = 20  # layers
MOST_BLOCKS = 10  # before the head, so that they fit on one screen
MOST_PARTS = 12  # of a block
LONGEST_CHAIN = 16  # layers. A block with a longer one has parts
MOST_LAYERS = 24  # so does one with more layers than this, or twice as many if every cut would cross a skip
ENOUGH_BLOCKS = 4
HEADS = {True: "Classifier", False: "Head"}

Path = tuple[str, ...]  # of a module, as in ("layer1", "0")
Rank = tuple[bool, float]  # of a cut: whether it crosses a skip connection, and how deep it is in the tree


@dataclass(frozen=True)
class Block:
    name: str  # its label, after those of the blocks that it is in
    label: str
    span: range  # of the network's layers
    output: int  # its last layer on the way to the answer or, in a side branch, its last
    parts: tuple["Block", ...]


@lru_cache(maxsize=8)
def blocks_of(architecture: Architecture) -> tuple[Block, ...]:
    """No blocks for a small network. Otherwise the last is the head, which gives the answer."""
    if len(architecture.layers) < FEWEST_LAYERS:
        return ()
    folding = _Folding(architecture)
    head = folding.head()
    spans = folding.split(range(head.start), ENOUGH_BLOCKS, MOST_BLOCKS)
    only_classifies = architecture.task == "classes" and folding.trunk.issuperset(head)
    labels = [*folding.labels(spans, "Block"), HEADS[only_classifies]]
    return tuple(folding.block(span, label, "") for span, label in zip([*spans, head], labels, strict=True))


def _shared(*paths: Path) -> Path:
    return tuple(
        names[0] for names in takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    )


def _spans(whole: range, cuts: Sequence[int]) -> list[range]:
    return [range(*ends) for ends in pairwise([whole.start, *cuts, whole.stop])]


def _short(path: Path) -> str:
    """From its last word on: a number alone would say nothing."""
    words = [i for i, name in enumerate(path) if not name.isdigit()]
    return ".".join(path[words[-1] :]) if words else ""


class _Folding:
    """Layers go by their positions here, and a cut by the position of the layer after it."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture, self.layers = architecture, architecture.layers
        places = {name: i - 1 for i, name in enumerate(architecture.shapes)}  # the input is at −1
        self.sources = [[places[name] for name in layer.inputs] for layer in self.layers]
        first, *others = (math.prod(shape[1:]) for shape in architecture.shapes.values())
        self.areas = [*others, first]
        self.paths = [tuple(layer.name.split(".")[:-1]) for layer in self.layers]
        self.weighted = [i for i, layer in enumerate(self.layers) if layer.unit]
        self.trunk = {len(self.layers) - 1}  # the layers that lead to the main output
        for i in reversed(range(len(self.layers))):
            self.trunk.update(self.sources[i] if i in self.trunk else ())
        self.crossing = self._skips_across_each_cut()
        self.ranks = dict(self._cut_between(*pair) for pair in pairwise(self.weighted))

    def _skips_across_each_cut(self) -> list[int]:
        """Long skips, such as a U-Net's, run between blocks. They do not count."""
        last_readers: dict[int, int] = {}
        for end in reversed(range(len(self.layers))):
            for start in self.sources[end]:
                if start not in last_readers and not self._is_long(start, end):
                    last_readers[start] = end
        changes = [0] * (len(self.layers) + 1)
        for start, end in last_readers.items():
            changes[start + 2] += 1
            changes[end + 1] -= 1
        begins_branch = (i - 1 not in sources for i, sources in enumerate(self.sources))
        return [count + more for count, more in zip(accumulate(changes), begins_branch, strict=False)]

    def _is_long(self, start: int, end: int) -> bool:
        smaller = min(self.areas[start], self.areas[end])
        return end - start > max(len(self.layers) // 2, DEEP) or any(
            1 < area < smaller for area in self.areas[start + 1 : end]
        )

    def _enlarges(self, i: int) -> bool:
        return self.areas[i] > max(self.areas[source] for source in self.sources[i]) > 1

    def _only_finishes(self, i: int) -> bool:
        """As an activation does, which belongs with the layer before it."""
        layer, architecture = self.layers[i], self.architecture
        same = architecture.shapes[layer.name] == architecture.shape_into(layer)
        return same and not layer.joins and not architecture.parameters_in(layer)

    def _cut_between(self, before: int, after: int) -> tuple[int, Rank]:
        ours, theirs = self.paths[before], self.paths[after]

        def leaning(i: int) -> int:
            """Above 0 if its name puts it with the layers after the cut, and below 0 if with those before."""
            return len(_shared(self.paths[i], theirs)) - len(_shared(self.paths[i], ours))

        latest = next((i for i in range(before + 1, after) if self._enlarges(i) or leaning(i) > 0), after)
        last_of_ours = max((i for i in range(before + 1, latest) if leaning(i) < 0), default=before)
        cut = min(range(latest, last_of_ours, -1), key=lambda i: (self.crossing[i], self._only_finishes(i)))
        return cut, (self.crossing[cut] > 0, math.inf if ours == theirs else len(_shared(ours, theirs)))

    def head(self) -> range:
        """From where the maps are pooled or flattened, or else from the last cut. Other heads join it."""
        count = len(self.layers)
        after_maps = max((i + 1 for i in self.trunk if i >= 0 and self.areas[i] > 1), default=count)
        last_weighted = max(self.trunk.intersection(self.weighted), default=0)
        last_cut = max((cut for cut in self.ranks if cut <= last_weighted), default=count - 1)
        start = min(after_maps, last_cut)
        while start > 1 and start - 1 not in self.trunk:
            start -= 1
        return range(start, count)

    def _stages(self, spans: list[range]) -> list[range]:
        """Joined where the maps keep their size. A stage ends in a pool, or starts with a stride."""

        def ends_in_pool(span: range) -> bool:
            ending = takewhile(lambda i: not self.layers[i].unit, reversed(span))
            return any(self.areas[i] < self.areas[i - 1] and not self.crossing[i] for i in ending)

        cuts = [
            span.start
            for last, span in pairwise(spans)
            if ends_in_pool(last) or (self.areas[span[-1]] != self.areas[last[-1]] and not ends_in_pool(span))
        ]
        return _spans(range(spans[0].start, spans[-1].stop), cuts)

    def _splits(self, whole: range) -> Iterator[list[range]]:
        """Ways to split it, at ever weaker cuts. One that crosses skips comes only if there is no other."""
        ranks = {cut: self.ranks[cut] for cut in whole[1:] if cut in self.ranks}
        ranks = ranks or dict.fromkeys(whole[1:], (False, 0))
        for weakest in sorted(set(ranks.values())):
            if weakest[0] == min(ranks.values())[0]:
                yield _spans(whole, [cut for cut, rank in ranks.items() if rank <= weakest])

    def _at_most(self, most: int, spans: list[range]) -> list[range]:
        if len(spans) <= most:
            return spans
        if ENOUGH_BLOCKS <= len(stages := self._stages(spans)) <= most:
            return stages
        each = math.ceil(len(spans) / most)
        return _spans(range(spans[0].start, spans[-1].stop), [span.start for span in spans[each::each]])

    def split(self, whole: range, enough: int, most: int) -> list[range]:
        """The first split that gives enough blocks, or a later one if each of its blocks opens in one go."""
        best = [whole]
        for spans in self._splits(whole):
            parts_modules = all(self.ranks.get(span.start, (0, 0))[1] < math.inf for span in spans)
            if len(best) < enough:
                best = self._at_most(most, spans)
            elif parts_modules and len(spans) <= most and all(map(self._is_small, spans)):
                return spans
            if enough < ENOUGH_BLOCKS and all(map(self._is_small, best)):
                break
        return best

    def _module_name(self, span: range) -> str:
        """Of the outermost module that is all in the span, or else of the first and last that are."""
        inside = [self.paths[i] for i in self.weighted if i in span] or [()]
        outside = {self.paths[i] for i in self.weighted if i not in span}
        shared = len(_shared(*inside))
        if shared and len(set(inside)) > 1:  # a layer among modules, as a U-Net's "ups.0" is, counts as one
            names = {i: tuple(self.layers[i].name.split(".")) for i in self.weighted}
            inside = [name for i, name in names.items() if i in span]
            outside = {name for i, name in names.items() if i not in span}
        for depth in range(1, min(shared + 1, len(inside[0]), len(inside[-1])) + 1):
            first, last = inside[0][:depth], inside[-1][:depth]
            if _short(first) and not any(path[:depth] in (first, last) for path in outside):
                stem = "".join(_shared(tuple(first[-1]), tuple(last[-1]))).rstrip(digits)
                return _short(first) + ("" if first == last else f"–{last[-1].removeprefix(stem)}")
        return ""

    def labels(self, spans: list[range], word: str) -> list[str]:
        """A block has its module's name or else a number. No two are alike, since links hold them."""
        numbered = [f"{word} {number}" for number in range(1, len(spans) + 1)]
        names = [self._module_name(span) for span in spans]
        if word == "Block" and any(names):
            numbered[0] = "Stem"
        taken = Counter([*names, *numbered, *HEADS.values()])
        return [
            name if name and taken[name] == 1 and "/" not in name else number
            for name, number in zip(names, numbered, strict=True)
        ]

    def _is_small(self, span: range) -> bool:
        """Whether its layers fit on one screen, with its branches side by side."""
        chains: dict[int, int] = {}
        for i in span:
            chains[i] = 1 + max(chains.get(source, 0) for source in self.sources[i])
        is_one_piece = all(self.ranks[cut][0] for cut in span[1:] if cut in self.ranks)
        return max(chains.values()) <= LONGEST_CHAIN and len(span) <= MOST_LAYERS * (2 if is_one_piece else 1)

    def block(self, span: range, label: str, parent: str) -> Block:
        name = f"{parent}/{label}" if parent else label
        spans = [] if self._is_small(span) else self.split(span, 2, MOST_PARTS)
        parts = zip(spans, self.labels(spans, "Part"), strict=True)
        return Block(
            name,
            label,
            span,
            max(self.trunk.intersection(span), default=span[-1]),
            tuple(self.block(*part, name) for part in parts),
        )
