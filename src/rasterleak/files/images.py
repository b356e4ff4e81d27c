"""Frames and screens as image files."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from rasterleak.errors import InputError
from rasterleak.files.output import PathLike
from rasterleak.frame import Box, Frame

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
MAX_PIXELS = 100_000_000

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")


def is_image(path: PathLike) -> bool:
    return Path(path).suffix.lower() in IMAGE_SUFFIXES


def read_frame_image(path: PathLike, *, iq_image: bool = False, crop: Box | None = None) -> Frame:
    """Read a frame. With `iq_image`, red is I and green is Q, about an unknown zero."""
    pixels = _read(path)
    if crop is not None:
        height, width = pixels.shape[:2]
        if min(crop.left, crop.top) < 0 or pixels[crop.slices].shape[:2] != crop.shape:
            raise InputError(path, f"--crop reaches outside this image of {width}×{height} pixels.")
        pixels = pixels[crop.slices]
    if not iq_image:
        return Frame(to_grey(pixels))
    if pixels.ndim == 2 or np.array_equal(pixels[..., 0], pixels[..., 1]):
        raise InputError(path, "this image is grey, so it holds no I and Q. Leave out --iq-image.")
    parts = np.ascontiguousarray(_fractions(pixels[..., :2]))
    return Frame(parts.view(np.complex64)[..., 0], "complex")


def read_screen(path: PathLike) -> np.ndarray:
    """Read what a display showed, as RGB uint8."""
    return to_rgb(_read(path))


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Grey or colour, unsigned integers or floats from 0 to 1, as RGB uint8."""
    pixels = to_bytes(pixels)
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels[..., :3]


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Grey or colour, unsigned integers or floats from 0 to 1, as float32 from 0 to 1."""
    if pixels.ndim == 2:
        return _fractions(pixels)
    return cv2.cvtColor(_fractions(pixels[..., :3]), cv2.COLOR_RGB2GRAY)


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    return (np.clip(_fractions(pixels), 0, 1) * 255 + 0.5).astype(np.uint8)


def render(frame: Frame) -> np.ndarray:
    """The frame as a picture from 0 to 1: its part with most detail, stretched to fit."""
    grey = frame.components()[0]
    low, high = np.percentile(grey[::2, ::2], (0.05, 99.95))
    if low == high:
        low, high = grey.min(), grey.max()
    return np.clip((grey - low) / ((high - low) or 1), 0, 1, dtype=np.float32)


def dark_on_light(picture: np.ndarray) -> np.ndarray:
    """Text is the minority, so it pulls the mean away from the median towards its own side."""
    return picture if picture.mean() <= np.median(picture) else 1 - picture


def encode_png(pixels: np.ndarray, text: Mapping[str, str] | None = None) -> bytes:
    """An 8-bit PNG, with `text` in its text chunks."""
    chunks = PngImagePlugin.PngInfo()
    for key, value in (text or {}).items():
        chunks.add_text(key, value)
    buffer = io.BytesIO()
    Image.fromarray(to_bytes(pixels)).save(buffer, "PNG", compress_level=1, pnginfo=chunks)
    return buffer.getvalue()


def write_image(path: PathLike, pixels: np.ndarray) -> None:
    """Write a PNG. Callers write into a `staged` folder."""
    Path(path).write_bytes(encode_png(pixels))


def open_image(path: PathLike) -> ImageFile.ImageFile:
    """Read the header alone, and refuse what is no image or is too large."""
    too_large = f"this image has over {MAX_PIXELS // 10**6} megapixels, the most that is read."
    try:
        if Path(path).stat().st_size == 0:
            raise InputError(path, "the file is empty.")
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise InputError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(path, "this is no PNG, JPEG, TIFF or BMP image, or is damaged.") from error
    except (OSError, ValueError) as error:
        raise InputError(path, f"{getattr(error, 'strerror', None) or error}.") from error
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise InputError(path, too_large)
    return image


def _read(path: PathLike) -> np.ndarray:
    """Grey or RGB at the file's own depth, with what is transparent laid over white."""
    with open_image(path) as image, warnings.catch_warnings(action="ignore"):
        deep_colour = image.mode.startswith("RGB") and ";16" in str(image.tile[:1])
        try:
            image.load()
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(path, f"this image is damaged: {error}.") from error
        if deep_colour:  # Pillow keeps only 8 of its 16 bits
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
            if pixels is None:
                raise InputError(path, "this 16-bit image is damaged.")
            pixels = pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
        elif image.mode in ("L", "F") or image.mode.startswith("I"):
            pixels = np.asarray(image)
        else:
            pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    if pixels.dtype.kind != "u":
        return _within_range(pixels, path)
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    if pixels[..., 3].min() == pixels[..., 3].max():  # some tools leave it at 0 throughout
        return pixels[..., :3]
    return 1 - (1 - _fractions(pixels[..., :3])) * _fractions(pixels[..., 3:])


def _within_range(pixels: np.ndarray, path: PathLike) -> np.ndarray:
    """Signed and floating-point TIFFs state no white level, so one is taken from their values."""
    if not np.isfinite(pixels).all():
        raise InputError(path, "this image holds values that are not finite.")
    low, high = min(float(pixels.min()), 0), max(float(pixels.max()), 1)
    return ((pixels.astype(np.float64) - low) / (high - low)).astype(np.float32)


def _fractions(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype.kind == "u":
        return np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32)
    return pixels.astype(np.float32, copy=False)
