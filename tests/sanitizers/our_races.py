"""Prints the ThreadSanitizer reports that are about our code, and fails if there are any.

Debian's gRPC, TBB and OpenCV are not instrumented, so the sanitizer cannot see how they order their
own work, and reports much of it. A race is ours if our code makes both accesses, whether directly
or through the standard library, Abseil or Protobuf.
"""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
OURS = re.compile(re.escape(str(SOURCE)) + r"/(core|tasks|learner|executor|camera_service|tests)/")
PASSED_THROUGH = re.compile(
    r"libtsan|libsanitizer|libstdc\+\+|libc\.so|/c\+\+/|/bits/|absl|protobuf|\.pb\.(cc|h)"
)
ACCESS = re.compile(r"  (Previous )?(atomic )?(read|write) of size", re.IGNORECASE)


def is_ours(stack: str) -> bool:
    frames = [line for line in stack.splitlines() if line.lstrip().startswith("#")]
    maker = next((frame for frame in frames if not PASSED_THROUGH.search(frame)), "")
    return OURS.search(maker) is not None


def concerns_us(report: str) -> bool:
    stacks = report.split("\n\n")
    accesses = [stack for stack in stacks if ACCESS.search(stack)]
    # A report of another kind, such as a deadlock, is judged by its first stack.
    return all(map(is_ours, accesses or stacks[:1]))


def main() -> None:
    reports = [
        report
        for log in sorted(Path(sys.argv[1]).iterdir())
        for report in log.read_text(errors="replace").split("=" * 18)
        if "WARNING: ThreadSanitizer" in report
    ]
    ours = list(filter(concerns_us, reports))
    print(*ours, f"{len(ours)} of {len(reports)} reports are about our code.", sep="\n")
    sys.exit(1 if ours else 0)


if __name__ == "__main__":
    main()
