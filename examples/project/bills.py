"""Share a restaurant bill. Amounts are whole cents."""


def add_tip(cents: int, percent: int) -> int:
    return cents + round(cents * percent / 100)


def split(cents: int, people: int) -> list[int]:
    if people < 1:
        raise ValueError("Somebody has to pay.")
    # Wrong on purpose, so that there is a failure to hear about: the remainder is lost.
    return [cents // people] * people


def show(cents: int) -> str:
    return f"${cents // 100}.{cents % 100:02}"
