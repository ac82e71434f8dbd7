"""Compiles the checkout's proto files into punctuate/v1, and then builds as pyproject.toml says."""

import shutil
import subprocess
from pathlib import Path

from setuptools import setup

if shutil.which("protoc") is None:
    raise SystemExit("Building this package needs protoc: install protobuf-compiler")
here = Path(__file__).resolve().parent
protos = here.parent / "proto"
subprocess.run(
    ["protoc", f"-I{protos}", f"--python_out={here}", f"--pyi_out={here}"]
    + [str(path) for path in protos.glob("punctuate/v1/*.proto")],
    check=True,
)
(here / "punctuate/v1/__init__.py").touch()
setup()
