"""What the times of a sweep must satisfy. A rule whose cases were not all timed is passed over."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Times = Mapping[str, float]  # seconds by case

LEAST_LEAD = 4.0
JUMP = 1.25  # a time that is so many times what its neighbour leads one to expect
NOISE = 1.05  # medians of one case differ by a few percent


@dataclass(frozen=True)
class Fault:
    cases: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Step:
    """Two cases either side of a threshold. A drop is a jump too, since the threshold is then in the wrong place."""

    below: str
    above: str
    change: str  # what is done differently above
    growth: float = 1  # of the work itself
    before: str | None = None  # one level shallower than `below`, where the step is one of depth

    @property
    def cases(self) -> tuple[str, ...]:
        return (self.below, self.above) if self.before is None else (self.before, self.below, self.above)

    def fault(self, times: Times) -> Fault | None:
        below, above = times[self.below], times[self.above]
        expected = below * self.growth
        if self.before is not None:
            expected += 2 * max(0, below - times[self.before])  # a level has up to twice the nodes of the last
        if below / JUMP <= above <= expected * JUMP:
            return None
        ratio = f"{self.above} takes {above / below:.2f} times as long as {self.below}"
        return Fault(self.cases, f"jump: {ratio}, where {self.change}")


@dataclass(frozen=True)
class Saving:
    """A case that does a part of another's work."""

    part: str
    whole: str

    @property
    def cases(self) -> tuple[str, ...]:
        return self.part, self.whole

    def fault(self, times: Times) -> Fault | None:
        ratio = times[self.part] / times[self.whole]
        if ratio <= NOISE:
            return None
        return Fault(self.cases, f"no saving: {self.part} takes {ratio:.2f} times as long as {self.whole}")


def broken_rules(rules: Iterable[Step | Saving], ours: Times) -> list[Fault]:
    faults = (rule.fault(ours) for rule in rules if all(case in ours for case in rule.cases))
    return [fault for fault in faults if fault is not None]


def short_leads(ours: Times, theirs: Times) -> list[Fault]:
    leads = {case: theirs[case] / seconds for case, seconds in ours.items() if case in theirs}
    return [
        Fault((case,), f"short lead: {case} is {lead:.2f} times as fast as XGBoost")
        for case, lead in leads.items()
        if lead < LEAST_LEAD
    ]
