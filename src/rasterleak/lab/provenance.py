"""What a report was made from."""

from __future__ import annotations

import hashlib
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from rasterleak.assessment import Provenance
from rasterleak.denoise.model import IQ_RESTORER, SHIPPED
from rasterleak.errors import InputError
from rasterleak.files.bench import read_bench
from rasterleak.lab.options import Options, printable


def provenance(inputs: list[Path], options: Options) -> Provenance:
    files = [*(("input", path) for path in inputs), *options.files()]
    if options.model is None:
        files += [("shipped model", path) for path in (SHIPPED["restorer"], IQ_RESTORER)]
    return Provenance(
        created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        sha256={f"{role}: {printable(path.name)}": _sha256(path) for role, path in files},
        settings=options.stated(),
        versions=_versions("tesserocr" if options.ocr == "tesseract" else "rapidocr"),
        bench=read_bench(options.bench) if options.bench else {},
    )


@cache
def _versions(engine: str) -> dict[str, str]:
    packages = ("rasterleak", engine, "onnxruntime", "numpy")
    return {name: version(name) for name in packages} | {"Python": platform.python_version()}


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(path, f"{error.strerror}.") from error
