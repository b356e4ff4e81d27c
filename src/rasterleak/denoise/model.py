"""A model: one ONNX file that describes itself."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from rasterleak.denoise.runtime import open_session, run_in_tiles, run_once
from rasterleak.errors import InputError
from rasterleak.files.output import PathLike
from rasterleak.files.stored import decode

FORMAT = 1
METADATA_KEY = "rasterleak"
MAX_MODEL_BYTES = 500_000_000
SHIPPED = {  # of each kind
    "restorer": Path(__file__).with_name("restorer.onnx"),
    "trace-denoiser": Path(__file__).with_name("s-dncnn.onnx"),
    "line-denoiser": Path(__file__).with_name("line-denoiser.onnx"),
}
IQ_RESTORER = Path(__file__).with_name("iq-restorer.onnx")

_TILE_PX = (1024, 2048)
_Pixels = Annotated[int, msgspec.Meta(gt=0, le=4096)]
_Samples = Annotated[int, msgspec.Meta(ge=512, le=1 << 17)]


@dataclass(frozen=True)
class ModelDescription:
    """What a model file says of itself."""

    kind: str
    architecture: dict[str, Any]  # enough to build the network again
    inputs: list[str]
    outputs: list[str]
    normalisation: str
    cell_px: tuple[_Pixels, _Pixels] = (1, 1)  # its lines and columns are multiples of these
    margin_px: tuple[_Pixels, _Pixels] = (1, 1)  # the surroundings that a tile needs
    window: _Samples = 2000  # what a trace denoiser sees at a time
    training: tuple[dict[str, Any], ...] = ()  # each run that made these weights, oldest first
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class Model:
    path: Path
    sha256: str
    description: ModelDescription
    session: Any = field(repr=False)

    def run(self, planes: np.ndarray) -> np.ndarray:
        try:
            result = run_once(self.session, planes)
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise InputError(self.path, f"this model fails to run: {error}") from error
        expected = (len(self.description.outputs), *planes.shape[1:])
        if result.shape != expected or not np.isfinite(result).all():
            raise InputError(self.path, "this model is damaged: its output is not what it states.")
        return result

    def run_in_tiles(self, planes: np.ndarray) -> np.ndarray:
        """`run` on a picture of any size."""
        cell_px, margin_px = self.description.cell_px, self.description.margin_px
        return run_in_tiles(
            self.run, planes, cell_px=cell_px, margin_px=margin_px, tile_px=_TILE_PX
        )


def load_model(model: Model | PathLike | None = None, *kinds: str) -> Model:
    """Open a model file, or the shipped model, of one of these kinds; by default, a restorer."""
    kinds = kinds or ("restorer",)
    if not isinstance(model, Model):
        path = Path(model or SHIPPED[kinds[0]])
        try:
            status = path.stat()
            if status.st_size > MAX_MODEL_BYTES:
                raise InputError(path, f"a model may have {MAX_MODEL_BYTES // 10**6} MB at most.")
            model = _load(path, status.st_ino, status.st_mtime_ns)
        except OSError as error:
            raise InputError(path, f"{error.strerror}.") from error
    if model.description.kind not in kinds:
        found, kind = model.description.kind, kinds[0]
        raise InputError(model.path, f"this model is of the kind {found!r}; a {kind} is needed.")
    return model


@lru_cache(maxsize=4)
def _load(path: Path, *version: int) -> Model:
    content = path.read_bytes()
    try:
        session = open_session(content)
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise InputError(path, "this is no self-contained ONNX model, or is damaged.") from error
    stated = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    if stated is None:
        raise InputError(path, "this ONNX model was not made by rasterleak train or calibrate.")
    description = decode(stated, ModelDescription, path, what="model", newest=FORMAT)
    return Model(path, hashlib.sha256(content).hexdigest(), description, session)
