"""Which pictures there are, and their defaults. Light enough for `--help` to import."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...]
    lr: float
    points: int
    duration: int
    """Epochs or, for the descent, examples sent through backprop."""
    seed: int = 0

    def effort(self, usual: "Settings") -> float:
        """About how many times as long as the usual run this one may take."""
        width = sum(self.hidden) / sum(usual.hidden)
        points, duration = self.points / usual.points, self.duration / usual.duration
        return max(1, width) * max(1, points) * max(1, duration)


@dataclass(frozen=True)
class Picture:
    function: str
    exercise: str
    shows: str
    defaults: Settings
    hidden_layers: int | Literal["+"]
    unit: Literal["epochs", "work"] = "epochs"


PICTURES = {
    "circle": Picture(
        function="train",
        exercise="circle",
        shows="learns a circle with no activation, tanh and ReLU",
        defaults=Settings(hidden=(8,), lr=1, points=200, duration=1000),
        hidden_layers=1,
    ),
    "spiral": Picture(
        function="train_sgd",
        exercise="spiral",
        shows="learns a spiral of three arms",
        defaults=Settings(hidden=(32, 32), lr=0.3, points=300, duration=300),
        hidden_layers="+",
    ),
    "descent": Picture(
        function="backprop",
        exercise="backprop",
        shows="fits a curve by full batch and by SGD",
        defaults=Settings(hidden=(50, 20), lr=0.05, points=2000, duration=20_000),
        hidden_layers=2,
        unit="work",
    ),
}
