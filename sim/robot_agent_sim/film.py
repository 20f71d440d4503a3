"""Films a run from above and behind, with the robot's own camera in a corner."""

import math
from pathlib import Path

import cv2

from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.geometry import Array, Pose
from robot_agent_sim.scenery import Scenery

CODECS = {".mp4": "mp4v", ".webm": "VP80", ".avi": "MJPG"}
SIZE_PX, INSET_PX = (480, 360), (144, 81)
FRAME_EVERY_S, FRAMES_A_SECOND = 0.4, 15  # so it plays at six times the robot's speed
STILL_S = 10.0  # of a longer rest, such as a charge, no more is filmed
EYE_M = (0.0, -1.3, 3.6)  # from the robot


class Film:
    """One video file."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"Can't tell what kind of video {path} is. End its name in {', '.join(CODECS)}.")
        writable_folder(path.parent)
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        self._writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, FRAMES_A_SECOND, SIZE_PX)
        if not self._writer.isOpened():
            raise InputError(f"Can't write the video {path}. Check the path, or try a name that ends in .avi.")
        self._due_s, self._moved = 0.0, (Pose(math.inf), 0.0)

    def add(self, scenery: Scenery, pose: Pose, time_s: float, camera: Array | None) -> None:
        if pose != self._moved[0]:
            self._moved = pose, time_s
        if time_s < self._due_s or time_s > self._moved[1] + STILL_S:
            return
        self._due_s = time_s + FRAME_EVERY_S - 1e-6
        picture = scenery.view((pose.x + EYE_M[0], pose.y + EYE_M[1], EYE_M[2]), (*pose.xy, 0), SIZE_PX)
        if camera is not None:
            picture[: INSET_PX[1], -INSET_PX[0] :] = cv2.resize(camera, INSET_PX, interpolation=cv2.INTER_AREA)
        for colour, weight in (((255, 255, 255), 3), ((0, 0, 0), 1)):
            clock = "{:.0f}:{:02.0f}".format(*divmod(int(time_s), 60))
            cv2.putText(picture, clock, (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, weight, cv2.LINE_AA)
        self._writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
