"""The options: how each is declared to the GUI, and how its value is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..common.errors import KeelbackError

EMPTY = "<empty>"  # how UCI spells an empty string


class Option(Protocol):
    @property
    def name(self) -> str: ...

    def declaration(self) -> str:
        """What follows `type` in the answer to `uci`."""

    def set(self, text: str) -> None:
        """Apply a value, or raise KeelbackError and change nothing."""


@dataclass(frozen=True)
class Spin:
    name: str
    default: int
    least: int
    most: int
    apply: Callable[[int], None]

    def declaration(self) -> str:
        return f"spin default {self.default} min {self.least} max {self.most}"

    def set(self, text: str) -> None:
        try:
            value = int(text)
        except ValueError:
            value = None
        if value is None or not self.least <= value <= self.most:
            raise KeelbackError(
                f"expected a whole number from {self.least} to {self.most}, not {text!r}"
            )
        self.apply(value)


@dataclass(frozen=True)
class Check:
    name: str
    apply: Callable[[bool], None]
    default: bool = False

    def declaration(self) -> str:
        return f"check default {str(self.default).lower()}"

    def set(self, text: str) -> None:
        if text.lower() not in ("true", "false"):
            raise KeelbackError(f"expected true or false, not {text!r}")
        self.apply(text.lower() == "true")


@dataclass(frozen=True)
class Combo:
    name: str
    default: str
    choices: tuple[str, ...]
    apply: Callable[[str], None]

    def declaration(self) -> str:
        return f"combo default {self.default} var {' var '.join(self.choices)}"

    def set(self, text: str) -> None:
        if text.lower() not in self.choices:
            raise KeelbackError(f"expected one of {', '.join(self.choices)}, not {text!r}")
        self.apply(text.lower())


@dataclass(frozen=True)
class String:
    """All of these are empty by default."""

    name: str
    apply: Callable[[str], None]

    def declaration(self) -> str:
        return f"string default {EMPTY}"

    def set(self, text: str) -> None:
        self.apply("" if text == EMPTY else text)


@dataclass(frozen=True)
class Button:
    name: str
    apply: Callable[[], None]

    def declaration(self) -> str:
        return "button"

    def set(self, text: str) -> None:
        self.apply()
