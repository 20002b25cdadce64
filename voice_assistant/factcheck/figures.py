"""A number with its unit, and when two of them agree."""

import math
from dataclasses import dataclass

_UNITS = {
    **{"millisecond": ("time", 0.001), "second": ("time", 1), "minute": ("time", 60)},
    **{"hour": ("time", 3600), "day": ("time", 86_400), "week": ("time", 604_800)},
    **{"month": ("time", 2_592_000), "year": ("time", 31_536_000), "percent": ("share", 1)},
    **{"byte": ("size", 1), "kilobyte": ("size", 1e3), "megabyte": ("size", 1e6)},
    **{"gigabyte": ("size", 1e9), "terabyte": ("size", 1e12)},
}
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
            return {self.bound, true.bound} != {"above", "below"}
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
