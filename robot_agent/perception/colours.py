"""Colours as numbered bins of shade and hue."""

import numpy as np

from robot_agent.geometry import Array

SHAPE = (36, 24, 24)
BINS = int(np.prod(SHAPE))
BLEND = 0  # the bin of a pixel that only blends its neighbours
STEPS = np.array([0.08, 0.06, 0.06], np.float32)  # in the logarithm of brightness
# From log R, G and B to shade, red against green, and blue against both.
_AXES = np.array([[1 / 3, 1, -0.5], [1 / 3, -1, -0.5], [1 / 3, 0, 1]], np.float32) / STEPS
_STRIDES = np.array([SHAPE[1] * SHAPE[2], SHAPE[2], 1])
NEIGHBOURS = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ _STRIDES


def scaled_colours(image: Array) -> Array:
    """In steps of one bin."""
    return np.log(image.astype(np.float32) + 20) @ _AXES + np.array([-37, 12, 12], np.float32)


def colour_bins(image: Array) -> Array:
    scaled = scaled_colours(image)
    bins = scaled.astype(np.int32).clip(1, np.array(SHAPE) - 2) @ _STRIDES
    # A lens blurs the edge between two colours into a third, which is no thing's colour.
    for axis in (0, 1):
        before, after = scaled - np.roll(scaled, 2, axis), np.roll(scaled, -2, axis) - scaled
        bins[np.einsum("ijk,ijk->ij", before, after) > 1.5] = BLEND
    return bins.astype(np.uint16)
