"""Fails if a link in the manual, or a page that the code names, leads nowhere."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
CODE = ("camera_service", "colony", "core", "deploy", "examples", "executor", "learner", "proto",
        "python", "scripts", "tasks", "tests")


def prose(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def faults_of_pages() -> Iterator[str]:
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists():
                yield f"{page.name}: there is no {name}"
            elif anchor and anchor not in anchors(target):
                yield f"{page.name}: {target.name} has no heading for #{anchor}"


def faults_of_code() -> Iterator[str]:
    for folder in CODE:
        for path in (ROOT / folder).rglob("*"):
            if not path.is_file() or {"node_modules", "__pycache__"} & set(path.parts):
                continue
            for name in re.findall(rb"docs/[a-z-]+\.md", path.read_bytes()):
                if not (ROOT / name.decode()).exists():
                    yield f"{path.relative_to(ROOT)}: there is no {name.decode()}"


if __name__ == "__main__":
    sys.exit("\n".join([*faults_of_pages(), *faults_of_code()]) or None)
