"""Numbers in digits, English words or Chinese characters, and when two of them agree."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{character: value for value, character in enumerate("零一二三四五六七八九")},
    "两": 2,
}
_SCALES = {
    **{"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3},
    **{"million": 10**6, "billion": 10**9},
    **{"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8},
}
_POINTS = ("point", "dot", "点")
_UNITS = {
    **{"millisecond": ("time", 0.001), "second": ("time", 1), "minute": ("time", 60)},
    **{"hour": ("time", 3600), "day": ("time", 86_400), "week": ("time", 604_800)},
    **{"month": ("time", 2_592_000), "year": ("time", 31_536_000), "percent": ("share", 1)},
    **{"byte": ("size", 1), "kilobyte": ("size", 1e3), "megabyte": ("size", 1e6)},
    **{"gigabyte": ("size", 1e9), "terabyte": ("size", 1e12)},
}
_LONGEST_NUMBER = 24
# How far "about" may stray, as a share of the true value.
_ROUGHLY = 0.12


@dataclass
class Figure:
    digits: str
    """Such as "12408", "87.3" or "4.2.11"."""
    unit: str = ""
    bound: str = ""
    """`roughly`, `above` or `below`, when it is not offered as exact."""
    part: str = ""
    """`from` or `to` in a change, `of` for the whole of a share, `took` for a duration."""
    label: bool = False
    """Whether it names something, as a version or a line does, rather than measures it."""

    @property
    def value(self) -> float:
        return float(self.digits) if self.digits.count(".") < 2 else math.nan

    @property
    def magnitude(self) -> float:
        return self.value * (_UNITS[self.unit][1] if self.unit else 1)

    @property
    def measure(self) -> str:
        return _UNITS[self.unit][0] if self.unit else ""

    def restates(self, true: "Figure") -> bool:
        """Whether this is the same quantity, or an honest rounding of it."""
        target = true.value
        if self.unit and true.unit:
            if self.measure != true.measure:
                return False
            target = true.magnitude / _UNITS[self.unit][1]
        if true.unit == "percent" and not self.unit:
            return False
        if true.digits.count(".") > 1:
            return f"{true.digits}.".startswith(f"{self.digits}.")
        if math.isclose(self.value, target):
            return self.bound in ("", "roughly", true.bound)
        if true.label:
            return False
        if self.bound or true.bound:
            wrong_side = "above" if self.value > target else "below"
            return self.bound != wrong_side and abs(self.value - target) <= _ROUGHLY * target
        # Decimals of a measurement may go unannounced, but 99.6% is not 100%.
        places = len(self.digits.partition(".")[2])
        whole = self.unit == "percent" and self.value == 100
        near = abs(self.value - target) <= 0.05 * target
        return bool(true.unit) and near and not whole and round(target, places) == self.value


def read_number(words: Sequence[str], start: int) -> tuple[str, int] | None:
    """The digits of the number that begins at `start` in lower-case words, and where it ends."""
    if re.fullmatch(r"\d[\d,.]*", words[start]):
        digits, end = words[start].replace(",", ""), start + 1
    elif words[start] in _VALUES or words[start] in (
        "十",
        "hundred",
        "thousand",
        "million",
        "dozen",
    ):
        whole, end = _whole_number(words, start)
        digits = str(whole)
        while _at(words, end) in _POINTS and _at(words, end + 1) in (*_VALUES, "oh", "十"):
            decimals, end = _decimals(words, end + 1)
            digits += f".{decimals}"
    else:
        return None
    while _at(words, end) in _SCALES and digits.count(".") < 2:
        digits, end = f"{float(digits) * _SCALES[words[end]]:.0f}", end + 1
    if [_at(words, end + step) for step in range(3)] == ["and", "a", "half"] and digits.isdigit():
        digits, end = f"{digits}.5", end + 3
    return digits, end


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if index < len(words) else ""


def _whole_number(words: Sequence[str], start: int) -> tuple[int, int]:
    groups: list[int] = []  # in falling order: "two thousand, three hundred, five"
    end = start
    while end - start < _LONGEST_NUMBER:
        word, before = _at(words, end), words[end - 1] if end > start else ""
        if word in _SCALES:
            smaller = sum(group for group in groups if group < _SCALES[word])
            groups = [group for group in groups if group >= _SCALES[word]]
            groups.append((smaller or 1) * _SCALES[word])
        elif word in _VALUES and _may_follow(before, _VALUES[word]):
            # 两千三 is 2,300: a last digit takes the next lower scale.
            short = before in ("百", "千", "万") and _at(words, end + 1) not in _SCALES
            groups.append(_VALUES[word] * (_SCALES[before] // 10 if short else 1))
        elif not (word == "and" and before in _SCALES and _at(words, end + 1) in _VALUES):
            break
        end += 1
    return sum(groups), end


def _may_follow(before: str, value: int) -> bool:
    return before not in _VALUES or before == "零" or (_VALUES[before] >= 20 and 0 < value < 10)


def _decimals(words: Sequence[str], start: int) -> tuple[str, int]:
    """Read "one four", "fourteen" or "oh five"."""
    digits, end = "", start
    while (word := _at(words, end)) in _VALUES or word in ("oh", "十"):
        if _VALUES.get(word, 0) >= 20 or "十" in (word, _at(words, end + 1)):
            value, end = _whole_number(words, end)
        else:
            value, end = _VALUES.get(word, 0), end + 1
        digits += str(value)
    return digits, end
