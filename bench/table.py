"""Prints measurements as Markdown tables."""
import statistics
from typing import Optional, Sequence

from system import Times


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(row[column]) for row in (header, *rows)) for column in range(len(header))]
    rule = [":" + "-" * (widths[0] - 1), *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n{title}\n")
    for row in (header, rule, *rows):
        cells = [row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:]))]
        print("| " + " | ".join(cells) + " |", flush=True)


def rounded(millis: float) -> str:
    return f"{millis:,.0f}" if millis >= 1 else "<1"


def print_comparison(title: str, ours: Times, peers: dict[str, Optional[Times]]) -> None:
    """Each peer's milliseconds, and how many times longer than ours that is. None means that a peer is absent."""
    def cell(times: Optional[Times], name: str) -> str:
        if times is None:
            return "absent"
        return f"{rounded(times[name])} ({times[name] / ours[name]:.1f}x)" if name in times else ""

    def mean(times: Optional[Times]) -> str:
        return f"{statistics.geometric_mean(times[name] / ours[name] for name in times):.1f}x" if times else ""

    rows = [[name, rounded(ours[name]), *(cell(times, name) for times in peers.values())] for name in ours]
    means = [["geometric mean", "", *map(mean, peers.values())]] if any(peers.values()) else []
    print_table(title, ["", "docfold", *peers], rows + means)
