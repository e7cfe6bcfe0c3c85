"""Prints measurements as Markdown tables, and saves them as JSON and as a chart."""
import json
import math
import os
import platform
import statistics
from pathlib import Path
from typing import Optional, Union

from system import Times

Row = dict[str, Union[float, str]]
# By system. None means that it is absent.
Columns = dict[str, Optional[Times]]


def shown(cell: Union[float, str]) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if cell >= 20 or isinstance(cell, int) else f"{cell:.1f}" if cell >= 2 else f"{cell:.2f}"


def multiple(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio >= 0.95 else f"{ratio:.2f}x"


def mean_ratio(theirs: Times, ours: Times) -> float:
    return statistics.geometric_mean(theirs[name] / ours[name] for name in theirs)


def print_table(title: str, rows: dict[str, dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |", flush=True)


class Report:
    def __init__(self) -> None:
        self.tables: dict[str, dict[str, Row]] = {}
        self.bars: dict[str, dict[str, float]] = {}
        self.ratios: Times = {}
        self.versions: dict[str, str] = {}

    def table(self, title: str, rows: dict[str, Row]) -> None:
        self.tables[title] = rows
        print_table(title, {name: {column: shown(cell) for column, cell in row.items()} for name, row in rows.items()})

    def comparison(self, title: str, ours: Times, peers: Columns, label: str = "docfold", chart: bool = False,
                   unit: str = "ms") -> None:
        """Each peer's figures, and their multiples of ours."""
        present = {label: ours} | {system: times for system, times in peers.items() if times}
        self.tables[title] = {name: {system: times[name] for system, times in present.items() if name in times}
                              for name in ours}
        rows = {name: {label: shown(ours[name])} for name in ours}
        for system, times in peers.items():
            for name in times or ():
                rows[name][system] = f"{shown(present[system][name])} ({multiple(present[system][name] / ours[name])})"
            rows.setdefault("geometric mean", {})[system] = multiple(mean_ratio(times, ours)) if times else "absent"
        print_table(f"{title}, in {unit}", rows)
        if chart:
            self.bars[title] = {system: mean_ratio(times, ours) for system, times in present.items()}

    def note_ratio(self, name: str, times: Optional[Times], to: Optional[Times]) -> None:
        """Keeps a geometric mean for the summary, if both sides were measured."""
        if times and to:
            self.ratios[name] = mean_ratio(times, to)

    def summary(self) -> None:
        if self.ratios:
            self.table("Summary, as geometric means", {name: {"ratio": ratio} for name, ratio in self.ratios.items()})
        if self.versions:
            print("\nPeers:", ", ".join(" ".join(peer) for peer in self.versions.items()), flush=True)

    def save(self, folder: Path) -> None:
        machine = {"cores": len(os.sched_getaffinity(0)), "platform": platform.platform()}
        results = {"machine": machine, "versions": self.versions, "tables": self.tables}
        (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        if self.bars:
            (folder / "chart.svg").write_text(self.chart())

    def chart(self) -> str:
        """Each system's time as a multiple of ours."""
        longest = max(ratio for bars in self.bars.values() for ratio in bars.values())
        parts, top = [], 0
        for title, bars in self.bars.items():
            top += 32
            parts.append(f'<text x="12" y="{top}" font-weight="bold">'
                         f'{title}: time as a multiple of docfold\'s (geometric mean)</text>')
            for system, ratio in sorted(bars.items(), key=lambda bar: bar[1]):
                top += 22
                width = math.ceil(400 * ratio / longest)
                colour = "#d9622b" if system.startswith("docfold") else "#7a8794"
                parts.append(f'<text x="250" y="{top}" text-anchor="end">{system}</text>'
                             f'<rect x="258" y="{top - 13}" width="{width}" height="16" fill="{colour}"/>'
                             f'<text x="{264 + width}" y="{top}">{multiple(ratio)}</text>')
        return (f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{top + 20}" '
                'font-family="sans-serif" font-size="13">\n'
                '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")
