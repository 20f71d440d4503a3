"""A profile's `base` section. It is apart from the rest so that the watchdog starts without loading the agent."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Baud = Annotated[int, Field(ge=300, le=4_000_000)]


class Section(BaseModel):
    """Any part of a profile."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class BaseConfig(Section):
    """The motor controller."""

    driver: str
    interface: Literal["create3"] | None = None  # with the ros driver: topics and actions beyond the usual
    port: str = ""
    baud: Baud | None = None
    track_m: float = Field(0.235, ge=0.05, le=1)
    wheel_scale: float = Field(1.0, ge=0.2, le=5)  # true distance over reported distance
    swap_wheels: bool = False
    reverse_wheels: bool = False
    vacuum: bool = True  # these two switch off what the base would otherwise have
    dock: bool = True
    counts_per_m: float = Field(10_000, gt=0)  # ros_arduino_bridge
    full_speed_m_s: float | None = Field(None, gt=0)  # an open-loop Waveshare, at full power
    min_pwm: int = Field(23, ge=0, le=128)  # of 255: the least that turns its wheels
    battery_volts: tuple[float, float] = (9.9, 12.6)  # Waveshare: empty and full
