"""Draws where Fitness Biasing beats the model alone, as SVG.

punctuate study examples/studies/paper_map.yaml --json | python3 draw_map.py > docs/paper-map.svg
"""

import json
import sys
from html import escape
from typing import Any

LEFT, TOP, WIDTH, HEIGHT = 130, 62, 104, 32
# Stay apart under colour blindness.
BETTER, WORSE, UNCLEAR = "#0072b2", "#d55e00", "#5b6673"


def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'


def cell(x: int, y: int, row: dict[str, Any]) -> str:
    value, margin = row["difference"].get("value", 0), row["difference"]["margin"]
    clear = abs(value) > margin
    colour = UNCLEAR if not clear else BETTER if value > 0 else WORSE
    opacity = 0.15 + 0.45 * min(abs(value), 1) if clear else 0.06
    return (f'<rect x="{x + 1}" y="{y + 1}" width="{WIDTH - 2}" height="{HEIGHT - 2}" '
            f'fill="{colour}" opacity="{opacity:.2f}"/>'
            + text(x + WIDTH / 2, y + 21, f"{value:+.2f} ± {margin:.2f}"))


def main() -> None:
    cells = {(row["arm"].removesuffix(" in Box2D"), row["gap"]): row
             for row in json.load(sys.stdin)["rows"]
             if "difference" in row and row["arm"] != "by hand"}
    arms = list(dict.fromkeys(arm for arm, _ in cells))
    gaps = list(dict.fromkeys(gap for _, gap in cells))
    width, bottom = LEFT + WIDTH * len(gaps) + 8, TOP + HEIGHT * len(arms)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 32}" '
          'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>')
    print(text(8, 22, "Fitness Biasing less the model alone, in true fitness of 6 (simulated)",
               'font-weight="bold"'))
    for column, gap in enumerate(gaps):
        print(text(LEFT + WIDTH * (column + 0.5), TOP - 8, gap))
    for line, arm in enumerate(arms):
        print(text(LEFT - 10, TOP + HEIGHT * line + 21, arm, 'text-anchor="end"'))
    for (arm, gap), row in cells.items():
        print(cell(LEFT + WIDTH * gaps.index(gap), TOP + HEIGHT * arms.index(arm), row))
    print(text(8, bottom + 22, "Blue is better and orange worse, where the 95% interval leaves "
               "out 0. Blank cells were not run.", f'fill="{UNCLEAR}"'))
    print("</svg>")


if __name__ == "__main__":
    main()
