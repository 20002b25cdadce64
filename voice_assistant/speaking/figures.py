"""Amounts, dates and comparisons as a person reads them in English.

Plain numbers stay digits, which every voice reads well.
"""

import re
from collections.abc import Callable

Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]
"""Patterns and their replacements, applied in order."""

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_ALONE = r"(?<![\w.:/-])"  # Not the tail of a name, a version or a path.

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_CURRENCIES = {
    "$": ("dollar", "cent", "cents"),
    "€": ("euro", "cent", "cents"),
    "£": ("pound", "penny", "pence"),
}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion"}
_UNITS = {
    "nanosecond": "ns",
    "microsecond": "[µμ]s",
    "millisecond": "ms",
    "second": "s|secs?",
    "minute": r"mins?|(?<=\d)m",
    "hour": "h|hrs?",
    "day": r"(?<=\d\d)d|d(?= \d+h)",  # Not "3d".
    "kilobyte": "[kK][Bb]",
    "megabyte": "M[Bb]|mb",
    "gigabyte": "G[Bb]|gb",
    "terabyte": "TB",
    "kibibyte": "[kK]iB",
    "mebibyte": "MiB",
    "gibibyte": "GiB",
    "pixel": "px",
}
_UNIT = "|".join(f"(?P<{name}>{written})" for name, written in _UNITS.items())
_BOUNDS = {"<": "under", ">": "over", "<=": "at most", ">=": "at least", "!=": "not"}
_VERSION_BOUNDS = {
    ">=": "{} or later",
    "<=": "{} or earlier",
    ">": "later than {}",
    "<": "earlier than {}",
}


def _counted(number: str, noun: str) -> str:
    return f"{number} {noun}{'' if number == '1' else 's'}"


def _date(found: re.Match[str]) -> str:
    day = int(found[3])
    ending = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    return f"{_MONTHS[int(found[2]) - 1]} {day}{ending}, {found[1]}{' at ' if found[4] else ''}"


def _time(found: re.Match[str]) -> str:
    hour, minute, second = int(found[1]), int(found[2]), int(found[3] or 0)
    if found[3] and not hour:  # A length of time, as test runners print it.
        return f"{_counted(str(minute), 'minute')} {_counted(str(second), 'second')}"
    half = f" {found[4].upper()} M" if found[4] else ""
    if minute:
        said = f"{hour} {'oh ' * (minute < 10)}{minute}"
    else:
        said = str(hour) + ("" if half else " hundred" if hour > 12 else " o'clock")
    if second:
        said += f" and {_counted(str(second), 'second')}"
    return said + half + (" U T C" if found[5] else "")


def _money(found: re.Match[str]) -> str:
    unit, cent, cents = _CURRENCIES[found[1]]
    whole, _, fraction = found[2].partition(".")
    if scale := (found[3] or "").strip():
        return f"{found[2]} {_SCALES.get(scale.upper(), scale)} {unit}s"
    if len(fraction) != 2:
        return _counted(found[2], unit)
    small = f"{int(fraction)} {cent if fraction == '01' else cents}"
    if fraction == "00":
        return _counted(whole, unit)
    return small if whole == "0" else f"{_counted(whole, unit)} and {small}"


def _range(found: re.Match[str]) -> str:
    low, high = (number.replace(",", "") for number in found.groups())
    # As a version, 3.9 comes before 3.12.
    rises = float(low) < float(high) or (low.split(".")[0] == high.split(".")[0] and low != high)
    telephone = re.fullmatch(r"\d{3}-\d{4}", found[0]) and not high.endswith("00")
    return re.sub("[-–]", " to ", found[0]) if rises and not telephone else found[0]


def _version_bound(found: re.Match[str]) -> str:
    return " " + _VERSION_BOUNDS[found[1]].format(found[2].replace(".", " point "))


FIGURES: Rules = [
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    (r"(?<![\w.-])(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?:(T)(?=\d)|\b)", _date),
    (r"(?<=\d:\d\d)[-–](?=\d\d?:\d\d)", " to "),
    (
        rf"{_ALONE}([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?"
        r"(?: ?([aApP])(?:[mM]|\.[mM]\.)|(Z))?(?!\w|[:.]\d)",
        _time,
    ),
    # A number such as 0.8 may be a score. "At least" is right for that and for a version.
    (r"(?<=[A-Za-z]{2})([<>]=?)v?(\d+(?:\.\d+){2,}|[1-9]\d*\.\d+)(?![\w%]|\.\d)", _version_bound),
    (r"(?<=[\w%)]) ?(?:→|⟶|⇒|[-=]>) ?(?=[\w$€£~(-])", " to "),
    # With a space on each side, the sign is a verb, and is said with the other signs.
    (
        r"(?:(?<![\w<>=-])([<>]=?)|(?<=\w)([<>!]=|[<>](?!\d+>))|(?:^|(?<=[(:,] )|(?<=\())([<>]=?) )"
        r"(?=[-~$€£]?\.?\d)",
        lambda found: f" {_BOUNDS[found[1] or found[2] or found[3]]} ",
    ),
    (r"(?<![^\s(])[~≈] ?(?=[$€£]?\d)", "about "),
    (r"(?<![^\s(])[-−](?=[$€£]?\d)", "minus "),
    (r" ?± ?", " plus or minus "),
    (
        rf"{_ALONE}({_NUMBER})(?:%|[a-df-zA-Z]{{1,2}})?[-–][$€£]?({_NUMBER})(?![-.]?\d)",
        _range,
    ),
    (rf"([$€£])({_NUMBER})([kKmMB]| (?:thousand|[mb]illion))?\b", _money),
    (
        r"(?<![\w.])(?:\d+[hm]){1,2}(?=\d+(?:\.\d+)?[ms]\b)",
        lambda f: re.sub("([hm])", r"\1 ", f[0]),
    ),
    # Not "the 1990s", and not "404s".
    (
        rf"(?<![\w.])(?!(?:[45]\d\d|\d{{3}}0)s)({_NUMBER}) ?(?:{_UNIT})\b(?!\.\w|')",
        lambda found: _counted(found[1], str(found.lastgroup)),
    ),
    (rf"{_ALONE}({_NUMBER})([kM])\b", lambda found: f"{found[1]} {_SCALES[found[2]]}"),
    (rf"{_ALONE}(\d+(?:\.\d+)?)(?:x\b|×)(?! ?\d)", lambda found: f"{found[1]} times"),
    (r"(\d ?[A-Za-z]*)/(?:s|sec)\b(?![/.]\w)", r"\1 per second"),
]
