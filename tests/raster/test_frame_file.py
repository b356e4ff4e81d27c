import io
import zipfile
from dataclasses import fields, replace

import numpy as np
import pytest

from rasterleak.errors import InputError
from rasterleak.files.frames import load_frame, save_frame
from rasterleak.frame import Box, Frame
from rasterleak.modes import parse_mode
from rasterleak.timing import Timing

FRAME = Frame(
    np.arange(12, dtype=np.complex64).reshape(3, 4) * 1j,
    "complex",
    Timing(60.00123456789, 750, parse_mode("1280x720")),
    Box(1, 0, 2, 2),
    frames_averaged=17,
    leak_snr_db=-4.5,
    signal_power=1e-19,
    notes=("Samples were dropped.",),
)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_every_field_comes_back(tmp_path):
    save_frame(FRAME, tmp_path / "raster.npz")
    loaded = load_frame(tmp_path / "raster.npz")
    for field in fields(Frame):
        assert np.all(getattr(loaded, field.name) == getattr(FRAME, field.name)), field.name


@pytest.mark.parametrize(
    ("member", "spoil", "cause"),
    [
        ("data.npy", lambda _: npy(np.array([print], object)), "damaged"),
        ("data.npy", lambda old: old[:-9], "damaged"),
        ("data.npy", lambda old: old.replace(b"(3, 4), }       ", b"(99999, 9999), }"), "limit"),
        ("data.npy", lambda _: npy(np.zeros((3, 4))), "2-D complex64"),
        ("facts.npy", lambda old: old.replace(b'"format": 1', b'"format": 2'), "newer"),
        ("facts.npy", lambda old: old.replace(b'"complex"', b'"quantum"'), "damaged"),
        ("facts.npy", lambda _: None, "not a frame"),
    ],
)
def test_a_spoilt_file_says_what_is_wrong(tmp_path, member, spoil, cause):
    save_frame(FRAME, tmp_path / "good.npz")
    with (
        zipfile.ZipFile(tmp_path / "good.npz") as good,
        zipfile.ZipFile(tmp_path / "bad.npz", "w") as bad,
    ):
        for name in good.namelist():
            if content := spoil(good.read(name)) if name == member else good.read(name):
                bad.writestr(name, content)
    with pytest.raises(InputError, match=f"bad.npz: .*{cause}"):
        load_frame(tmp_path / "bad.npz")


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text.npz").write_text("no archive")
    save_frame(replace(FRAME, timing=Timing(0.0, 0)), tmp_path / "timeless.npz")
    for name in ("text.npz", "missing.npz", "timeless.npz"):
        with pytest.raises(InputError, match=name):
            load_frame(tmp_path / name)
