"""The speed comparison as a Markdown table, and as a chart drawn from the same rows."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape

HEADER = (
    "| Workload | As a | editgate | Fastest peer | Speed-up | Floor | Over floor | Other peers |\n"
    "|---|---|--:|--:|--:|--:|--:|---|"
)
GOAL = 2


@dataclass(frozen=True)
class Row:
    """Median milliseconds."""

    workload: str
    interface: str
    ours: float
    floor: float | None
    peers: dict[str, float]

    @property
    def speed_up(self) -> float:
        return min(self.peers.values()) / self.ours

    def line(self) -> str:
        fastest, *others = (f"{_ms(ms)} {name}" for name, ms in sorted(self.peers.items(), key=lambda peer: peer[1]))
        floor = ["", ""] if self.floor is None else [_ms(self.floor), f"{self.ours / self.floor:.2f}x"]
        cells = [self.workload, self.interface, _ms(self.ours), fastest, f"{self.speed_up:.1f}x", *floor]
        return f"| {' | '.join(cells)} | {', '.join(others)} |"


def _ms(value: float) -> str:
    return f"{value:.2f}" if value < 1 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def chart(rows: list[Row]) -> str:
    """A bar for each row's speed-up over its fastest peer, with a line at the goal."""
    left, width, top, step = 290, 380, 44, 26
    scale = width / max(GOAL, *(row.speed_up for row in rows))
    bottom = top + step * len(rows)
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}" height="{bottom + 28}" '
            'font-family="sans-serif" font-size="13">'
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">Speed-up over the fastest peer (more is better)</text>',
    ]
    for index, row in enumerate(rows):
        y, length = top + step * index, row.speed_up * scale
        colour = "#2b7a4b" if row.speed_up >= GOAL else "#b9770e"
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(row.workload)} ({row.interface})</text>',
            f'<rect x="{left}" y="{y}" width="{length:.0f}" height="19" fill="{colour}"/>',
            f'<text x="{left + max(length, GOAL * scale) + 6:.0f}" y="{y + 14}">{row.speed_up:.1f}x</text>',
        ]
    goal = left + GOAL * scale
    parts += [
        f'<path d="M{goal:.0f} {top - 6}V{bottom + 2}" stroke="black" stroke-dasharray="4 3"/>',
        f'<text x="{goal:.0f}" y="{bottom + 18}" text-anchor="middle">goal: {GOAL}x</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
