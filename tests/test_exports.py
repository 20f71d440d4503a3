"""Detectors that users export, and photos as phones save them. The models here give fixed outputs."""

import contextlib

import numpy as np
import onnx
import pytest
from helpers import SHARED, needs_shared
from hypothesis import given
from hypothesis import strategies as st

from robot_agent.errors import InputError
from robot_agent.perception.exports import ExportedDetector
from robot_agent.perception.images import read_photo
from robot_agent.perception.models.graph import Graph

ROWS = np.vstack([[32, 32, 16, 8, 0.1, 0.9], [33, 32, 16, 8, 0.1, 0.8], np.zeros((1998, 6))])
V5, SUPPRESSED = np.insert(ROWS, 4, 1, axis=1), np.array([[24, 28, 40, 36, 0.9, 1]])
SHARES = ROWS[:300] / (64, 64, 64, 32, 1, 1)  # of a stretched image
MASKS = np.zeros((32, 16, 16))
DETR, SEGMENT = {"description": "Ultralytics rtdetr-l model"}, {"task": "segment"}


def padded(rows, count):
    return np.hstack([rows, np.full((len(rows), count), 7.0)])


def detect(folder, outputs, metadata, inputs=()):
    graph, shapes = Graph({}), {"images": [1, 3, 64, 64]} | {name: [1, 2] for name in inputs}
    model = graph.model(shapes, [graph.op("Identity", output[None]) for output in outputs])
    onnx.helper.set_model_props(model, {"names": "{0: 'sock', 1: 'cat'}"} | metadata)
    onnx.save(model, folder / "mine.onnx")
    return ExportedDetector(folder / "mine.onnx").detect(np.zeros((64, 128, 3), np.uint8), 0)


@pytest.mark.parametrize(
    ("outputs", "metadata"),
    [
        ([ROWS.T], {}), ([V5], {}), ([SUPPRESSED], {}), ([V5, np.zeros((3, 8, 8, 7))], {}),
        ([padded(ROWS, 32).T, MASKS], SEGMENT), ([padded(V5, 32), MASKS], {}),
        ([padded(SUPPRESSED, 32), MASKS], SEGMENT),
        ([padded(ROWS, 8).T], {"task": "pose", "kpt_shape": "[4, 2]"}),
        ([SHARES], DETR), ([np.array([[0.5, 0.5, 0.25, 0.25, 0.9, 1]])], DETR),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_box(tmp_path, outputs, metadata):
    assert detect(tmp_path, outputs, metadata) == [("cat", 0.9, (48, 24, 32, 16))]


@pytest.mark.parametrize(
    ("outputs", "metadata", "inputs", "words"),
    [
        ([SHARES], {}, (), "RT-DETR"), ([ROWS[:300]], DETR, (), "RT-DETR"), ([SHARES], {}, ("sizes",), "sizes"),
        ([padded(ROWS, 1).T], {"task": "obb"}, (), "oriented"), ([np.ones(2)], {"task": "classify"}, (), "classifier"),
        ([ROWS[:, :4], ROWS[:, 4:]], {}, (), "not YOLO's"), ([padded(ROWS, 3)], {}, (), "not YOLO's"),
    ],
)  # fmt: skip
def test_other_layouts_are_refused_by_name(tmp_path, outputs, metadata, inputs, words):
    with pytest.raises(InputError, match=words):
        detect(tmp_path, outputs, metadata, inputs)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=3), st.floats(-2, 99), st.sampled_from([{}, DETR, SEGMENT]))
def test_any_output_is_refused_or_gives_boxes_in_the_image(tmp_path_factory, shape, value, metadata):
    with contextlib.suppress(InputError):
        found = detect(tmp_path_factory.getbasetemp(), [np.full(shape, value)], metadata)
        assert all(0 <= x <= x + width <= 128.1 and score <= 1.03 for _, score, (x, _, width, _) in found)


@needs_shared
def test_a_phones_photo_is_read():
    heic, png = (
        read_photo(SHARED / "data/inputs" / name) for name in ("photo-heic/photo.heic", "onnx-rtdetr/photo.png")
    )
    assert heic.shape == png.shape
