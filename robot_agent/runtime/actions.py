"""The steps that reach the owner or the state folder, beside those that move the robot."""

import time
from functools import partial

from robot_agent.body import TICK_S
from robot_agent.errors import SkillError
from robot_agent.motion.actions import Actions
from robot_agent.motion.looking import fresh_frame
from robot_agent.motion.pilot import Behaviour
from robot_agent.motion.steering import face_out
from robot_agent.owner import Owner, Question
from robot_agent.perception import images
from robot_agent.perception.vision import frame_of
from robot_agent.reports import Photo
from robot_agent.runtime.robot import Robot
from robot_agent.steps import Result
from robot_agent.store import notes, photos

MAX_CAPTION_CHARS = 200


class JobActions(Actions):
    """What a primitive's `performs` function is given."""

    def __init__(self, robot: Robot, owner: Owner) -> None:
        super().__init__(robot.agent.pilot)
        self.notes: dict[str, str | None] = {}
        self.photos: list[Photo] = []
        self._robot, self._owner, self._database = robot, owner, robot.database
        self._question: Question | None = None

    def choose(self, question: Question, minutes: float) -> Behaviour[str | None]:
        """The robot stands still with its vacuum off, and goes home if its battery runs low."""
        self._question = question
        self._owner.ask(question)
        for wish in self.wait(minutes, question.reply.done, "waiting for an answer"):
            if self._owner.present and self._robot.body.lockstep:
                time.sleep(TICK_S)  # or the simulated minutes would be over before a person could type
            yield wish
        if question.reply.cancel():
            return None
        self._robot.heard.append((self.pilot.percept.time_s, question.reply.result()))
        return question.reply.result()

    def withdraw_question(self) -> None:
        if self._question:
            self._question.reply.cancel()

    def photo(self, caption: str) -> Behaviour[Result | None]:
        if len(self.photos) >= photos.MAX_PHOTOS:
            raise SkillError(f"A job may send at most {photos.MAX_PHOTOS} photos.")
        self.pilot.activity = "taking a photo"
        yield from face_out(self.pilot)
        if (image := (yield from fresh_frame(self.pilot))) is None:
            return Result(False, "the camera gave no picture")

        def keep() -> int:
            return photos.add(self._database.folder, images.encode(frame_of(image)))

        number = yield from self.pilot.wait_for(keep)
        file = str(photos.path_of(self._database.folder, number))
        self.photos.append({"number": number, "caption": caption[:MAX_CAPTION_CHARS], "file": file})
        self._owner.show(self.photos[-1])
        return None

    def keep_note(self, key: str, literal: str | None) -> Behaviour[None]:
        self.notes[key] = literal
        return self.pilot.wait_for(partial(notes.put, self._database, key, literal))
