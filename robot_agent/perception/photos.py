"""Names what is in one photo, or looks there for given words."""

from collections.abc import Sequence

import numpy as np

from robot_agent.geometry import Array
from robot_agent.perception.detectors import Detection
from robot_agent.perception.labels import LIVING
from robot_agent.perception.regions import balanced, embed_regions
from robot_agent.perception.words import Shares, label_for, vocabulary

TILE_SHARE = 0.6  # of each side
NAMED_SHARE, MAX_NAMED = 0.3, 8
ASKED_SHARE = 0.07  # words for things that no home has pass this in under 1% of photos: see benchmarks/naming.py
LOOSE_SHARE = 0.8  # the smallest region that has this much of the best share gives the box


class PhotoSearch:
    """`boxed` is what the detector has found. Its boxes are tight, and it is trusted about people and pets."""

    def __init__(self, image: Array, boxed: Sequence[Detection]) -> None:
        height, width, _ = image.shape
        corners = [(x * width, y * height) for y in (0, 1 - TILE_SHARE) for x in (0, 1 - TILE_SHARE)]
        tiles = [(0, 0, width, height), *((x, y, TILE_SHARE * width, TILE_SHARE * height) for x, y in corners)]
        self._boxes, vectors = embed_regions(balanced(image), tiles)
        self.shares, self._boxed = Shares(vectors), boxed

    def named(self) -> list[Detection]:
        kinds = [label_for(each.label) for each in self._boxed]
        agreed = (self.shares.of(kinds).max(axis=1) >= NAMED_SHARE).tolist() if kinds else []
        found = [each for each, agrees in zip(self._boxed, agreed, strict=True) if agrees or each.label in LIVING]
        labels = [label for label in vocabulary().labels if label not in {label_for(each.label) for each in found}]
        others = sorted(self._best(labels, labels, NAMED_SHARE), key=lambda each: -each.score)
        return found + others[:MAX_NAMED]

    def asked(self, words: Sequence[str]) -> list[Detection]:
        labels, found = [label_for(word) for word in words], list[Detection]()
        by_share = {each.label: each for each in self._best(words, labels, ASKED_SHARE)}
        for word, label in zip(words, labels, strict=True):
            boxed = [each._replace(label=word) for each in self._boxed if label_for(each.label) == label]
            found += boxed if boxed and (label in LIVING or word in by_share) else filter(None, [by_share.get(word)])
        return found

    def _best(self, names: Sequence[str], labels: Sequence[str], least: float) -> list[Detection]:
        found, areas = [], self._boxes[:, 2] * self._boxes[:, 3]
        for name, shares in zip(names, self.shares.of(labels), strict=True):
            if (best := float(shares.max())) >= least:
                region = np.lexsort((-shares, areas.round(), shares < LOOSE_SHARE * best))[0]
                found.append(Detection(name, round(best, 3), tuple(self._boxes[region].round(1).tolist())))
        return found
