"""How one sample is stored, in SigMF's notation: `cf32_le`, `ri16_be`, `cu8`."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from rasterleak.errors import SettingError

RECEIVER_DATATYPES = (
    "cu8 for RTL-SDR; cs8 for HackRF; cs16 for USRP, Airspy, bladeRF, LimeSDR, PlutoSDR, SDRplay "
    "and Signal Hound; cf32 for GNU Radio and gqrx; or a SigMF name such as ri16_be"
)

_NAME = re.compile(r"([cr])(f32|f64|[iu](?:8|16|32))(?:_(le|be))?")
_ALIASES = {
    "sc8": "ci8",
    "sc16": "ci16",
    "fc32": "cf32",
    "fc64": "cf64",
    "complex64": "cf32",
    "complex128": "cf64",
}


@dataclass(frozen=True)
class Datatype:
    """A real value, or I followed by Q."""

    is_complex: bool
    kind: str  # "f", "i", "u" (zero is half-way up) or "n" (unsigned, and zero is zero)
    bits: int
    byte_order: str = "<"

    @classmethod
    def parse(cls, text: str) -> Datatype:
        """Read a SigMF name or a receiver's (`cs16`, `sc16`). Little-endian is the default."""
        name = text.strip().lower()
        match = _NAME.fullmatch(re.sub(r"^([cr])s", r"\1i", _ALIASES.get(name, name)))
        if match is None:
            raise SettingError(f"{text[:40]!r} is not a datatype. Use {RECEIVER_DATATYPES}.")
        return cls(match[1] == "c", match[2][0], int(match[2][1:]), "<>"[match[3] == "be"])

    @classmethod
    def of(cls, dtype: np.dtype) -> Datatype:
        """The datatype of a numeric NumPy array."""
        is_complex = dtype.kind == "c"
        kind = {"c": "f", "u": "n"}.get(dtype.kind, dtype.kind)
        bits = dtype.itemsize * (4 if is_complex else 8)
        return cls(is_complex, kind, bits, "<>"[dtype.str[0] == ">"])

    @property
    def name(self) -> str:
        order = "" if self.bits == 8 else {"<": "_le", ">": "_be"}[self.byte_order]
        return f"{'rc'[self.is_complex]}{self.kind}{self.bits}{order}"

    @property
    def sample_bytes(self) -> int:
        return self.bits // 8 * (2 if self.is_complex else 1)

    @property
    def step(self) -> float:
        """What one count is worth, so that integers run from −1 to just under 1."""
        return 1.0 if self.kind == "f" else 2.0 ** (1 - self.bits)

    def decode(self, stored: np.ndarray, step: float) -> np.ndarray:
        """Samples from contiguous bytes, with one count worth `step`. It may reuse their memory."""
        if self.bits == 24:  # only WAV has these: widen them to the top of 32-bit words
            words = np.zeros((stored.size // 3, 4), np.uint8)
            words[:, 1:] = stored.reshape(-1, 3)
            values, step = words.view("<i4").ravel(), step / 256
        else:
            values = stored.view(self._dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            values = values.astype(np.float32, copy=False)
            if self.kind == "u":
                values -= np.float32(1 / self.step)
            if step != 1:
                values *= np.float32(step)
        return values.view(np.complex64) if self.is_complex else values

    def encode(self, samples: np.ndarray) -> np.ndarray:
        """The stored values of samples. Integers are rounded, and clip at ±1."""
        if np.iscomplexobj(samples) and not self.is_complex:
            raise SettingError(f"complex samples do not fit the real datatype {self.name}.")
        floats = np.dtype(np.float32 if self.bits <= 16 or self._dtype.char == "f" else np.float64)
        whole = np.result_type(floats, np.complex64) if self.is_complex else floats
        values = np.ascontiguousarray(samples, whole).view(floats)
        if self.kind != "f":
            if np.isnan(values).any():
                raise SettingError(f"NaN does not fit the integer datatype {self.name}.")
            values = np.rint(np.clip(values, -1, 1 - self.step) / self.step)
            values += (self.kind == "u") / self.step
        return values.astype(self._dtype, copy=False)

    @property
    def _dtype(self) -> np.dtype:
        return np.dtype(f"{self.byte_order}{self.kind.replace('n', 'u')}{self.bits // 8}")
