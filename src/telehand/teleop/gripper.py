"""From a trigger's travel to a gripper's value."""

from telehand.config.schema import Gripper

TRIGGER_NOISE = 0.05


class GripperMapping:
    """The modes as EVA-Client specifies them. A trigger of None is an untracked hand."""

    def __init__(self, settings: Gripper, start_value: float) -> None:
        self._settings = settings
        self._value = start_value
        self._was_pulled: bool | None = None

    def update(self, trigger: float | None) -> float:
        if trigger is None:
            return self._value
        opened, closed = self._settings.open_value, self._settings.close_value
        pulled = trigger >= self._settings.threshold
        match self._settings.mode:
            case "binary":
                self._value = closed if pulled else opened
            case "linear" | "analog":
                self._value = opened + trigger * (closed - opened)
            case "toggle" if pulled and self._was_pulled is False:
                is_closed = abs(self._value - closed) < abs(self._value - opened)
                self._value = opened if is_closed else closed
        self._was_pulled = pulled
        return self._value


class StillGripper:
    """Keeps a gripper at its value until the trigger moves, so that ARM on drops nothing."""

    def __init__(self, settings: Gripper, start_value: float) -> None:
        self._mapping = GripperMapping(settings, start_value)
        self._start_value = start_value
        self._first_trigger: float | None = None
        self._moved = False

    def update(self, trigger: float | None) -> float:
        value = self._mapping.update(trigger)
        if trigger is not None and not self._moved:
            self._first_trigger = trigger if self._first_trigger is None else self._first_trigger
            self._moved = abs(trigger - self._first_trigger) > TRIGGER_NOISE
        return value if self._moved else self._start_value
