"""Success rates, with their uncertainty."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from scipy.stats import binomtest


@dataclass(frozen=True)
class Result:
    """One episode. `failure` says why it failed, and is empty on success; `seconds` is simulated time."""

    seed: int
    instruction: str
    failure: str
    seconds: float


@dataclass(frozen=True)
class Score:
    results: Sequence[Result]

    @property
    def successes(self) -> int:
        return sum(not result.failure for result in self.results)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of the success rate, in percent."""
        low, high = binomtest(self.successes, len(self.results)).proportion_ci(method="wilson")
        return round(100 * float(low), 1), round(100 * float(high), 1)

    def to_dict(self) -> dict[str, Any]:
        failures = [asdict(result) for result in self.results if result.failure]
        return {
            "episodes": len(self.results),
            "successes": self.successes,
            "interval": self.interval,
            "failures": failures,
        }

    def __str__(self) -> str:
        (low, high), count = self.interval, len(self.results)
        lines = [f"{self.successes}/{count} = {self.successes / count:.0%} (95% interval {low:.0f} to {high:.0f}%)"]
        lines += [f'  seed {each.seed}, "{each.instruction}": {each.failure}' for each in self.results if each.failure]
        return "\n".join(lines)
