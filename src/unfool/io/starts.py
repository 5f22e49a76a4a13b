"""When a file begins, which places the events of one file in the recording of another."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

DAY = 86_400
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Start:
    """In s since 1970 if it is `dated`, and else since some midnight. Time zones are not known."""

    seconds: float
    dated: bool = True

    @classmethod
    def on(cls, day: date | None, seconds: float) -> "Start":
        return cls(seconds + DAY * (day - _EPOCH.date()).days) if day else cls(seconds, dated=False)

    def after(self, other: "Start", lasting: float) -> float:
        """The s from the start of a recording that lasts so long. Without dates, on the day that is nearest to it.

        >>> Start.on(None, 10).after(Start.on(date(2020, 1, 1), DAY - 5), lasting=60)
        15
        """
        apart = self.seconds - other.seconds
        if self.dated and other.dated:
            return round(apart, 6)
        earliest = max(DAY - lasting, 0) // 2
        return round((apart + earliest) % DAY - earliest, 6)

    def __str__(self) -> str:
        return f"{_EPOCH + timedelta(seconds=self.seconds):{'%Y-%m-%d ' * self.dated}%H:%M:%S}"
