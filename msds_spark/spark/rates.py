"""Wording how far some work has got. Training uses this too, so it imports nothing of Spark's."""


def rate_line(done: int, total: int | None, unit: str, rate: float) -> str:
    speed = f"{rate:,.{int(rate < 10)}f} a second"
    if not total:
        return f"{done:,} {unit}, {speed}"
    return f"{done:,} of {total:,} {unit}, {speed}, about {duration(max(0, total - done) / rate)} left"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
