"""Cameras: V4L2 through OpenCV, a Pi's through picamera2, and a Jetson's through GStreamer."""

import logging
import math
import os
import select
import shutil
import subprocess
import threading
import time
from collections.abc import Generator
from contextlib import closing

import cv2
import numpy as np

from robot_agent.geometry import Array
from robot_agent.plugins import plugin
from robot_agent_drivers.port import DeviceError

FRAMES_PER_S = 10
FIRST_FRAME_S = 8.0
RETRY_S = 2.0
JETSON_MODE = (1640, 1232)  # the whole of an IMX219. The default mode is 16:9, and cropped
Frames = Generator[Array, None, None]  # RGB. Register such a function in the `robot_agent.cameras` entry points.
log = logging.getLogger(__name__)


def v4l2(device: str, width: int, height: int) -> Frames:
    capture = cv2.VideoCapture(int(device) if device.isdecimal() else device, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise DeviceError(f"Can't open the camera {device}. Check the path, and that you are in the video group.")
        for setting, value in (
            (cv2.CAP_PROP_FRAME_WIDTH, width),
            (cv2.CAP_PROP_FRAME_HEIGHT, height),
            (cv2.CAP_PROP_FPS, FRAMES_PER_S),
        ):
            capture.set(setting, value)
        while (grabbed := capture.read())[0]:
            yield cv2.cvtColor(cv2.resize(grabbed[1], (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
        raise DeviceError(f"The camera {device} gives no frames. For a ribbon-cable camera, use picamera2 or jetson.")
    finally:
        capture.release()


def picamera2(device: str, width: int, height: int) -> Frames:
    try:
        from picamera2 import Picamera2
    except ImportError:
        raise DeviceError(
            "picamera2 is missing. Run `sudo apt install python3-picamera2`, "
            "and make the venv with --system-site-packages."
        ) from None
    except ValueError:  # "numpy.dtype size changed", from a compiled module that it imports
        raise DeviceError(
            f"picamera2 doesn't work with NumPy {np.__version__}. Install the major version that the system's Python "
            'has: on Bookworm, `pip install . "numpy<2"`.'
        ) from None
    try:
        with closing(Picamera2(_sensor_number(device))) as camera:
            stream = {"size": (width, height), "format": "RGB888"}
            # Left to itself, it meets a small size with a mode that sees only the sensor's middle.
            mode = max(camera.sensor_modes, key=lambda m: (math.prod(m["crop_limits"][2:]), -math.prod(m["size"])))
            sensor, controls = (
                {"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                {"FrameRate": FRAMES_PER_S},
            )
            camera.configure(camera.create_video_configuration(main=stream, sensor=sensor, controls=controls))
            camera.start()
            while True:
                yield camera.capture_array()[..., ::-1].copy()  # RGB888 arrives as B, G, R
    except (RuntimeError, IndexError) as error:
        raise DeviceError(f"The Pi's camera failed: {error}. Check it with `rpicam-hello --list-cameras`.") from None


def jetson(device: str, width: int, height: int) -> Frames:
    """PyPI's OpenCV lacks GStreamer, so the pipeline runs as a program and its pixels come down a pipe."""
    if not (program := shutil.which("gst-launch-1.0")):
        raise DeviceError("gst-launch-1.0 is missing. Run `sudo apt install gstreamer1.0-tools`.")
    # nvvidconv would squeeze the picture into another shape, so it keeps the sensor's, and the middle is cut out.
    columns = max(width, 4 * math.ceil(height / 3))
    rows = columns * 3 // 4
    rows += rows % 2
    top, left = (rows - height) // 2, (columns - width) // 2
    pipeline = (
        f"nvarguscamerasrc sensor-id={_sensor_number(device)} "
        f"! video/x-raw(memory:NVMM),width={JETSON_MODE[0]},height={JETSON_MODE[1]},"
        f"format=NV12,framerate={FRAMES_PER_S}/1 "
        f"! nvvidconv ! video/x-raw,format=BGRx,width={columns},height={rows} ! fdsink"
    )
    # The camera's daemon prints to standard output, so the pixels get a pipe of their own.
    reading, writing = os.pipe()
    command = [program, "-q", *pipeline.split(), f"fd={writing}"]
    process = subprocess.Popen(command, pass_fds=[writing], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.close(writing)
    try:
        size, data = columns * rows * 4, bytearray()
        while select.select([reading], [], [], FIRST_FRAME_S)[0] and (chunk := os.read(reading, size - len(data))):
            data += chunk
            if len(data) == size:
                pixels = np.frombuffer(data, np.uint8).reshape(rows, columns, 4)
                yield pixels[top : top + height, left : left + width, 2::-1].copy()
                data = bytearray()
        raise DeviceError("The Jetson's camera gives no frames. Check its cable, and restart nvargus-daemon.")
    finally:
        os.close(reading)
        process.kill()
        process.wait()


def _sensor_number(device: str) -> int:
    if not device.isdecimal():
        raise DeviceError(f"This kind of camera is chosen by number, such as 0, not by {device!r}.")
    return int(device)


class Camera:
    """Reads in a thread, and opens the camera again if it goes away."""

    def __init__(self, driver: str, device: str, width: int, height: int, upside_down: bool = False) -> None:
        source = plugin("cameras", driver)
        self._open = lambda: source(device, width, height)
        self._upside_down = upside_down
        self._frame: Array | None = None
        self._error: DeviceError | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def take(self) -> Array | None:
        """The newest frame, if it has not been taken yet."""
        frame, self._frame = self._frame, None
        return frame[::-1, ::-1].copy() if frame is not None and self._upside_down else frame

    def first_frame(self) -> Array:
        deadline = time.monotonic() + FIRST_FRAME_S + 1
        while (frame := self.take()) is None:
            if self._error or time.monotonic() > deadline:
                raise self._error or DeviceError("The camera gives no frames. Check its cable.")
            time.sleep(0.02)
        return frame

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1.0)

    def _keep_running(self) -> None:
        while not self._closing.is_set():
            try:
                with closing(self._open()) as frames:
                    for self._frame in frames:
                        self._error = None
                        if self._closing.is_set():
                            return
            except DeviceError as error:
                if not self._error:
                    log.warning("%s", error)
                self._error = error
            self._closing.wait(RETRY_S)
