"""The answers that several layers pass along. An operation's own answer is declared beside it."""

from typing import Any, Literal

from pydantic import ConfigDict, with_config
from typing_extensions import NotRequired, TypedDict

from robot_agent.steps import Event

Kind = Literal[
    "job", "stop", "pause", "resume", "question", "schedule", "trigger", "rule", "limit", "correction", "unclear",
    "refused",
]  # fmt: skip
Status = Literal[
    "done", "learned", "partial", "failed", "cancelled", "refused", "unclear", "over_budget", "unavailable", "error",
    "ready", "thinking", "waiting", "answered",
]  # fmt: skip
NoticeKind = Literal["stuck", "fault", "interrupted", "bin", "missed", "said", "proposed", "photo"]


class Answer(TypedDict):
    """How it went, and a sentence for a person."""

    status: Status
    message: NotRequired[str]


class Cost(TypedDict, total=False):
    """Of the model calls."""

    llm_calls: int
    tokens: int
    money: float


class PhysicsTrial(Answer):
    """A run in a PyBullet twin of the map. With the status unavailable, the message says why there was none."""

    minutes: float


class Repair(Answer, Cost, total=False):
    """With the number of the change, if a repair waits for the owner."""

    change: int


class Photo(TypedDict):
    """One that a skill has sent. `GET /api/photos/NUMBER` gives it too."""

    number: int
    caption: str
    file: str


class QuestionView(TypedDict):
    """What a skill is waiting to be told."""

    number: int
    text: str
    options: list[str]


class SkillReport(Answer, Cost, total=False):
    """Of a skill that was written or rehearsed."""

    goal: str
    skill: str | None
    code: str
    preview: list[str]
    events: list[Event]
    expected_minutes: float
    expected_battery_percent: float
    physics: PhysicsTrial
    nearest: list[dict[str, str]]  # stored skills, when no model could be had


class Reading(TypedDict, total=False):
    """What a sentence that is no job was taken to mean."""

    answer: str
    at: str  # of a schedule, as 09:30
    days: str  # or its date, if it starts once
    place: str  # of a rule
    during: str
    speed_m_s: float
    quiet_hours: str


class Told(SkillReport, Reading, total=False):
    """The reply to any sentence. With the status waiting, the next sentence can be a yes or a no."""

    kind: Kind
    reading: str
    job: int
    lesson: int
    change: int


class Unreached(TypedDict):
    """A piece of floor that a clean was meant to cover, and couldn't get to."""

    area_m2: float
    x: float
    y: float
    behind: str
    matters: bool  # it is large, leads on, or has been driven on before. The job is then only partly done


class FloorReport(TypedDict, total=False):
    """What was cleaned, missed and seen, by the robot's own belief."""

    cleaned_m2: float
    driven_m: float
    rooms: list[dict[str, Any]]
    obstacles: list[dict[str, Any]]
    spills: list[list[float]]
    unreached: list[Unreached]


class RobotReport(TypedDict, total=False):
    """How the robot fared during a job."""

    sim_seconds: float
    tick_ms_p99: float
    docked: bool
    battery_percent: float
    safety_interventions: dict[str, int]
    interventions: list[dict[str, Any]]
    notices: list[str]
    lacks: list[str]
    calibration: dict[str, float]


@with_config(ConfigDict(extra="allow"))  # a body adds facts of its own
class RunReport(Told, FloorReport, RobotReport, total=False):
    """Of one goal on the robot. docs/usage.md explains it."""

    on_saved_map: bool
    recharges: int
    needs_help: bool
    battery_used_percent: float
    episode: int
    blame: dict[str, str]
    proposed: list[str]
    wall_seconds: float
    picture: str
    interrupted: str
    photos: list[Photo]
    held: bool  # the skill has crashed, and is not started until it is mended


class LessonView(SkillReport):
    """The lesson under way, or the last."""

    number: int
    open: bool


class Notice(TypedDict):
    """Something that needs a person."""

    number: int
    kind: NoticeKind
    text: str
    at_s: int
    photo: NotRequired[int]  # its number


class JobView(TypedDict):
    """A goal that a service was given. It has a report once it has ended."""

    number: int
    goal: str
    progress: str
    minutes: float  # since it set out, by the robot's clock
    expected_minutes: float | None  # by rehearsal, on a floor that is mapped
    said: list[str]
    photos: list[Photo]
    report: RunReport | None


class RobotStatus(Answer, total=False):
    """With nothing serving, only the emergency stop is known."""

    state: Literal["idle", "working", "paused", "stopped"]
    fault: str | None
    battery_percent: float
    docked: bool
    pose: list[float]
    lacks: list[str]
    floor: int | None
    job: JobView | None
    last_stop: dict[str, str | int] | None
    notices: list[Notice]
    lesson: LessonView | None
    frames: int
    question: QuestionView | None


def done(message: str) -> Answer:
    return {"status": "done", "message": message}
