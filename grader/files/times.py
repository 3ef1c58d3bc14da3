"""Dates and times as people and course systems write them."""

import re
from datetime import datetime, time, timedelta, timezone, tzinfo

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
EXAMPLE = "Write it like 2026-03-04 17:00."

_CLOCK = re.compile(
    r"""(?<![\d:.])(?:
        (?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?
        | (?P<short>\d\d?)(?:\.(?P<dotted>\d\d))?(?=\s?[ap]\.?m\b)
    )(?!\d)
    (?:\s?(?P<half>[ap])\.?m\b\.?)?
    (?:\s?(?P<utc>z|utc|gmt)\b)?
    (?:\s?(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![-\d/.]))?""",
    re.VERBOSE | re.ASCII,
)
_ZONE_NAME = re.compile(r"[\[(]?\b([A-Za-z]{3,}(?:/[A-Za-z_-]{3,})+)[\])]?$")


def read_zone(name: str) -> tzinfo:
    """A zone such as Europe/London, UTC or +02:00. Raises ValueError."""
    from zoneinfo import ZoneInfo, available_timezones

    name = name.strip()
    clock = _CLOCK.fullmatch(f"0:00 {name.lower()}")
    if clock and int(clock["hours"] or 0) < 24 and (offset := _offset(clock)):
        return offset
    # Abbreviations are left out: EST is a zone with no summer time, which nobody means.
    known = {zone.casefold(): zone for zone in available_timezones() if "/" in zone}
    if found := known.get(name.casefold().replace(" ", "_")):
        return ZoneInfo(found)
    from grader.errors import did_you_mean

    hint = did_you_mean(name, known.values()) or " Name one like Europe/London."
    raise ValueError(f"'{name}' is not a time zone.{hint}")


def read_time(
    text: str, zone: tzinfo | None, *, day_first: bool | None = None, default: time = time.min
) -> datetime:
    """The moment that `text` names. Raises ValueError with the cause.

    `zone` is used where the text gives none; with neither, the result is naive. `day_first`
    settles 03/04/2026, and `default` is the time of day for a date alone.
    """
    text = " ".join(text.split())
    if len(text) > 100:
        raise ValueError(f"'{text[:30]}…' is not a date. {EXAMPLE}")
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        raise ValueError(f"'{text}' is a spreadsheet's count of days. Format the cell as a date.")
    rest = text
    if named := _ZONE_NAME.search(text):
        zone, rest = read_zone(named[1]), text[: named.start()]
    rest = re.sub(r"\b(?:12 ?)?(?:noon|midday)\b", "12:00", rest.lower())
    # git puts the year between the time and its offset.
    rest = re.sub(r"(?<=:\d\d) (\d{4}) ([-+]\d{4})$", r" \2 \1", rest)
    clock = _CLOCK.search(rest)
    if clock:
        rest = f"{rest[: clock.start()]} {rest[clock.end() :]}"
    day = _read_date(rest, text, day_first)
    try:
        moment = day + _since_midnight(clock) if clock else datetime.combine(day, default)
        zone = (_offset(clock) if clock else None) or zone
    except ValueError:
        raise ValueError(f"'{text}' has no such time of day. {EXAMPLE}") from None
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(
            f"the clocks change at '{text}' in {zone}, so it is not one moment. "
            f"Add an offset, such as {moment:%z}."
        )
    return moment


def is_day_first(text: str) -> bool | None:
    """What a date such as 25/03/2026 shows about the order of its neighbours in a column."""
    match = re.search(r"(?<![\d:./-])(\d\d?)[-/.](\d\d?)[-/.]\d\d", text)
    if not match or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return int(match[1]) > 12


def show_time(moment: datetime) -> str:
    month = MONTHS.split()[moment.month - 1].title()
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment.day} {month} {moment.year}, {moment:%H:%M}{seconds} {moment:%Z}".strip()


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour = int(clock["hour"] or clock["short"])
    minute, second = int(clock["minute"] or clock["dotted"] or 0), int(clock["second"] or 0)
    if clock["half"]:
        if hour > 12 and (clock["half"] == "a" or hour > 23):
            raise ValueError
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError
    micro = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=micro)


def _offset(clock: re.Match[str]) -> tzinfo | None:
    if not clock["sign"]:
        return timezone.utc if clock["utc"] else None
    size = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    return timezone(size if clock["sign"] == "+" else -size)


def _read_date(rest: str, text: str, day_first: bool | None) -> datetime:
    rest = re.sub(r"(?<=\d)(?:st|nd|rd|th|t)\b|\b(?:at|of|on|the)\b", " ", rest)
    rest = re.sub(r"\b((?:19|20)\d\d)(\d\d)(\d\d)\b", r"\1-\2-\3", rest)
    numbers = re.findall(r"[0-9]+", rest)
    months, weekdays = [], []
    for word in re.findall(r"[^\W0-9_]+", rest):
        if (month := _place(word, MONTHS)) is not None:
            months.append(month + 1)
        elif (weekday := _place(word, WEEKDAYS)) is not None:
            weekdays.append(weekday)
        else:
            zone = len(word) <= 4 and word.endswith("t")
            mend = "Give the zone as an offset such as +01:00, or a name such as Europe/London."
            raise ValueError(f"'{word}' in '{text}' is not understood. {mend if zone else EXAMPLE}")
    readings = _readings(numbers, months, day_first)
    if not readings:
        raise ValueError(f"'{text}' is not a date. {EXAMPLE}")
    fitting = [day for day in readings if all(day.weekday() == w for w in weekdays)]
    if not fitting:
        raise ValueError(f"'{text}' names the wrong day of the week.")
    if len(fitting) > 1:
        one, other = (show_time(day).partition(",")[0] for day in fitting)
        raise ValueError(f"'{text}' could be {one} or {other}. {EXAMPLE}")
    return fitting[0]


def _place(word: str, names: str) -> int | None:
    found = (i for i, name in enumerate(names.split()) if len(word) > 2 and name.startswith(word))
    return next(found, None)


def _readings(numbers: list[str], months: list[int], day_first: bool | None) -> list[datetime]:
    if len(numbers) + len(months) != 3 or len(months) > 1:
        return []
    year_first = len(numbers[0]) == 4
    year = numbers[0 if year_first else -1]
    others = [int(number) for number in (numbers[1:] if year_first else numbers[:-1])]
    if months:
        orders = [(months[0], others[0])]
    elif year_first or day_first is False:
        orders = [(others[0], others[1])]
    else:
        orders = [(others[1], others[0])] + [(others[0], others[1])] * (day_first is None)
    readings = []
    for month, day in dict.fromkeys(orders):
        try:
            readings.append(datetime(int(year) + 2000 * (len(year) == 2), month, day))
        except (ValueError, OverflowError):
            continue
    return [day for day in readings if 1970 <= day.year < 2200]
