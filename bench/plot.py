"""Draws the ratios of the peers benchmark as SVG.

Usage: ./dev bench peers | tail -1 | python3 bench/plot.py > docs/benchmarks.svg
"""

import json
import math
import sys

ROWS = {
    "long_range": "mean of 60 to 180 days",
    "daily_means": "365 daily means",
    "long_range_cold": "mean of 60 to 180 days, cold",
    "query_command": "query, as a whole command",
    "many_streams": "a calendar day of 100 hosts",
    "bulk_ingest": "bulk ingest",
    "text_ingest": "line protocol, 12 columns",
    "import_command": "line protocol, one column",
    "short_range": "mean of one hour",
    "short_range_cold": "mean of one hour, cold",
    "export": "a week of raw points",
    "many_streams_unaligned": "any 24 hours of 100 hosts",
    "median": "exact median of 30 days",
}
WIDTH, ROW_HEIGHT, TOP, PARITY_X, DECADE = 720, 24, 36, 290, 125


def x_of(ratio: float) -> float:
    return PARITY_X + DECADE * math.log10(ratio)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def main() -> None:
    figures = json.load(sys.stdin)
    ratios = sorted(((figures[f"{name}_ratio"], label) for name, label in ROWS.items()),
                    reverse=True)
    bottom = TOP + ROW_HEIGHT * len(ratios)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}" '
          'font-family="sans-serif" font-size="13" fill="#222">')
    print('<rect width="100%" height="100%" fill="#fff"/>')
    print(text(WIDTH / 2, 20, "middle", "TimeCrypt's speed over the plaintext peer's (log scale)"))
    for tick in (1, 10, 100, 1000):
        print(f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="#bbb"/>')
        print(text(x_of(tick), bottom + 18, "middle", f"{tick}×"))
    for row, (ratio, label) in enumerate(ratios):
        y, (left, right) = TOP + ROW_HEIGHT * row, sorted((x_of(ratio), PARITY_X))
        print(f'<rect x="{left:.0f}" y="{y + 4}" width="{max(right - left, 1):.0f}" height="16" '
              f'fill="{"#2b6cb0" if ratio >= 1 else "#c05621"}"/>')
        print(text(220, y + 17, "end", label))
        print(text(right + 6, y + 17, "start", f"{float(f'{ratio:.2g}'):g}×"))
    print("</svg>")


if __name__ == "__main__":
    main()
