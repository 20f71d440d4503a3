"""The camera drivers, against stand-ins for the devices."""

import sys
import types
from contextlib import closing

import numpy as np
import pytest
from robot_agent_drivers import cameras
from robot_agent_drivers.port import DeviceError


def first_frame(driver, height=48):
    with closing(cameras.Camera(driver, "0", 64, height)) as camera:
        frame = camera.first_frame()
    assert frame.shape == (height, 64, 3)
    return frame


IMX219_MODES = [
    {"size": (640, 480), "bit_depth": 10, "crop_limits": (1000, 752, 1280, 960)},
    {"size": (3280, 2464), "bit_depth": 10, "crop_limits": (0, 0, 3280, 2464)},
    {"size": (1640, 1232), "bit_depth": 10, "crop_limits": (0, 0, 3280, 2464)},
    {"size": (1920, 1080), "bit_depth": 10, "crop_limits": (680, 692, 1920, 1080)},
]
# It films a square, and stretches its mode's picture to any size that it is asked for.
GSTREAMER = """import os, re, sys
print('GST_ARGUS: noise')
*mode, (w, h) = [tuple(map(int, size)) for size in re.findall(r'width=(\\d+),height=(\\d+)', ' '.join(sys.argv))]
mode_w, mode_h = mode[0] if mode else (1920, 1080)
inside = lambda x, y: abs((x + 0.5) / w - 0.5) * mode_w < 300 > abs((y + 0.5) / h - 0.5) * mode_h
frame = b''.join(bytes((1, 2, 3 + inside(x, y), 0)) for y in range(h) for x in range(w))
while True: os.write(int(sys.argv[-1][3:]), frame)"""


def test_cameras_give_their_whole_view_in_rgb_from_stand_ins(monkeypatch, tmp_path):
    bgr, asked = np.full((48, 64, 3), (1, 2, 3), np.uint8), {}

    class StandIn:
        sensor_modes = IMX219_MODES

        def __init__(self, *_):
            pass

        def __getattr__(self, name):
            answer = {"read": (True, bgr), "capture_array": bgr}.get(name, True)
            return lambda *_, **options: asked.update(options) or answer

    monkeypatch.setattr(cameras.cv2, "VideoCapture", StandIn)
    monkeypatch.setitem(sys.modules, "picamera2", types.SimpleNamespace(Picamera2=StandIn))
    program = tmp_path / "gst-launch-1.0"
    program.write_text(f"#!{sys.executable}\n{GSTREAMER}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [first_frame(driver)[0, 0].tolist() for driver in ("v4l2", "picamera2", "jetson")] == [[3, 2, 1]] * 3
    assert asked["sensor"]["output_size"] == (1640, 1232)
    for height in (36, 48, 64):
        square = first_frame("jetson", height)[..., 0] == 4
        assert square.any(axis=0).sum() == square.any(axis=1).sum() > 20
    program.unlink()
    with pytest.raises(DeviceError, match="gstreamer"):
        first_frame("jetson")


def test_a_picamera2_built_for_another_numpy_names_the_fix(monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match="numpy<2"):
        first_frame("picamera2")
