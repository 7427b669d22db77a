"""Registration for a workshop with two places and a waitlist."""

CAPACITY = 2


class WorkshopRegistration:
    """An invalid operation raises ValueError and changes nothing."""

    def __init__(self) -> None:
        self._confirmed: list[str] = []
        self._waitlist: list[str] = []

    @property
    def confirmed(self) -> tuple[str, ...]:
        return tuple(self._confirmed)

    @property
    def waitlist(self) -> tuple[str, ...]:
        return tuple(self._waitlist)

    def register(self, participant: str) -> str:
        """Returns "confirmed" or "waitlisted"."""
        if not isinstance(participant, str) or not participant.strip():
            raise ValueError("a participant id is a string that is not blank")
        if participant in self._confirmed or participant in self._waitlist:
            raise ValueError(f"{participant!r} is already registered")
        if len(self._confirmed) < CAPACITY:
            self._confirmed.append(participant)
            return "confirmed"
        self._waitlist.append(participant)
        return "waitlisted"
