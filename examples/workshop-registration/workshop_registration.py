"""Registration for a workshop with two places and a waitlist."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone

CAPACITY = 2
STAFF_WINDOW = timedelta(minutes=120)


class WorkshopRegistration:
    """An invalid operation raises ValueError and changes nothing."""

    def __init__(self, start: datetime, clock: Callable[[], datetime] | None = None) -> None:
        self._start = _in_utc(start)
        self._clock = clock or (lambda: datetime.now(timezone.utc))
        self._confirmed: list[str] = []
        self._waitlist: list[str] = []
        self._pending_places = 0

    @property
    def confirmed(self) -> tuple[str, ...]:
        return tuple(self._confirmed)

    @property
    def waitlist(self) -> tuple[str, ...]:
        return tuple(self._waitlist)

    @property
    def pending_places(self) -> int:
        """How many places are held for staff to fill."""
        return self._pending_places

    def register(self, participant: str) -> str:
        """Returns "confirmed" or "waitlisted"."""
        self._time_left()
        if not isinstance(participant, str) or not participant.strip():
            raise ValueError("a participant id is a string that is not blank")
        if participant in self._confirmed or participant in self._waitlist:
            raise ValueError(f"{participant!r} is already registered")
        if len(self._confirmed) + self._pending_places < CAPACITY:
            self._confirmed.append(participant)
            return "confirmed"
        self._waitlist.append(participant)
        return "waitlisted"

    def cancel(self, participant: str) -> None:
        is_late = self._time_left() <= STAFF_WINDOW
        if participant in self._waitlist:
            self._waitlist.remove(participant)
            return
        if participant not in self._confirmed:
            raise ValueError(f"{participant!r} is not registered")
        self._confirmed.remove(participant)
        if is_late:
            self._pending_places += 1
        elif self._waitlist:
            self._confirmed.append(self._waitlist.pop(0))

    def promote(self) -> str:
        """Gives a held place to the next person waiting, and returns their id."""
        self._time_left()
        if not self._pending_places:
            raise ValueError("no place is held")
        if not self._waitlist:
            raise ValueError("nobody is waiting")
        self._pending_places -= 1
        self._confirmed.append(self._waitlist.pop(0))
        return self._confirmed[-1]

    def _time_left(self) -> timedelta:
        left = self._start - _in_utc(self._clock())
        if left <= timedelta(0):
            raise ValueError("the workshop has started")
        return left


def _in_utc(moment: datetime) -> datetime:
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise ValueError("a time must be a datetime with a time zone")
    return moment.astimezone(timezone.utc)
