"""Times of day and days of the week, as owners write them."""

import re
from datetime import date, datetime, time, timedelta

from robot_agent.errors import InputError

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
Span = tuple[time, time]


def parse_time(text: str) -> time:
    found = re.fullmatch(r"(\d\d?)(?:[:.](\d\d))? ?(am|pm)?", text.strip().lower(), re.ASCII)
    hour, minute = (int(found[1]), int(found[2] or 0)) if found else (99, 0)
    if not found or minute > 59 or hour > (12 if found[3] else 24):
        raise InputError(f"{text[:30]!r} is not a time of day. Write it as 9, 21:30 or 9pm.")
    return time((hour % 12 + 12 * (found[3] == "pm") if found[3] else hour) % 24, minute)


def parse_span(text: str) -> Span:
    start, dash, end = text.replace("\u2013", "-").partition("-")
    if not dash or parse_time(start) == parse_time(end):
        raise InputError(f"{text[:30]!r} is not a span of time. Write it as 22-7 or 13:00-15:30.")
    return parse_time(start), parse_time(end)


def parse_days(text: str) -> tuple[int, ...]:
    """0 is Monday."""
    days: set[int] = set()
    for part in text.lower().replace(" ", "").split(","):
        part = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}.get(part, part)
        ends = [end[:3] for end in part.split("-")]
        if len(ends) > 2 or not set(ends) <= set(DAYS):
            raise InputError(f"{text[:30]!r} is no list of days. Write daily, weekdays, weekends, mon-fri or tue,sat.")
        first, last = DAYS.index(ends[0]), DAYS.index(ends[-1])
        days |= {(first + k) % 7 for k in range((last - first) % 7 + 1)}
    return tuple(sorted(days))


def parse_start(days: str, at: time = time(), now: datetime = datetime.min) -> date | None:
    """The date of a start that happens once, or None for days that repeat. With no days, it is the next such time."""
    days, passed = days.strip().lower(), at <= now.time()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", days, re.ASCII):
        try:
            return date.fromisoformat(days)
        except ValueError:
            raise InputError(f"{days!r} is no date.") from None
    if days.startswith("next "):
        ahead = (parse_days(days.removeprefix("next "))[0] - now.weekday()) % 7
        return now.date() + timedelta(ahead or 7 * passed)
    if (ahead_days := {"": int(passed), "today": 0, "tomorrow": 1}.get(days)) is None:
        parse_days(days)
        return None
    return now.date() + timedelta(ahead_days)


def in_span(now: time, span: Span) -> bool:
    start, end = span
    return start <= now < end if start <= end else now >= start or now < end


def span_text(span: Span) -> str:
    """As `parse_span` reads it, such as 22-7 or 13:30-15."""
    return "-".join(f"{end.hour}:{end.minute:02}".removesuffix(":00") for end in span)


def span_words(span: Span) -> str:
    return "{:%H:%M} to {:%H:%M}".format(*span)
