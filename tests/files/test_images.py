import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from rasterleak import Box, InputError, read_frame_image, read_screen

GREY = np.linspace(0, 1, 40 * 60, dtype=np.float32).reshape(40, 60)
BYTES = np.rint(GREY * 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("a.png", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *(("a.TIFF", mode) for mode in ("L", "RGB", "CMYK")),
        ("a.bmp", "RGB"),
        ("a.jpg", "RGB"),
    ],
)
def test_every_way_of_saving_gives_the_same_frame(tmp_path, name, mode):
    Image.fromarray(BYTES).convert(mode).save(tmp_path / name, quality=98)
    np.testing.assert_allclose(read_frame_image(tmp_path / name).data, GREY, atol=0.008)
    assert read_screen(tmp_path / name).shape == (40, 60, 3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_are_all_kept(tmp_path, suffix, channels):
    faint = np.rint(GREY * 200).astype(np.uint16)  # all of it lies below the eighth bit
    planes = [faint] * min(channels, 3) + [np.full_like(faint, 65535)] * (channels == 4)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), np.dstack(planes))
    np.testing.assert_allclose(
        read_frame_image(tmp_path / f"a{suffix}").data * 65535, faint, atol=0.01
    )


def test_a_float_tiff_is_brought_into_range(tmp_path):
    Image.fromarray(GREY * 500 - 100).save(tmp_path / "a.tif")
    np.testing.assert_allclose(read_frame_image(tmp_path / "a.tif").data, GREY, atol=1e-5)


def test_what_is_transparent_shows_white(tmp_path):
    Image.fromarray(np.dstack([0 * BYTES, BYTES])).save(tmp_path / "a.png")
    np.testing.assert_allclose(read_frame_image(tmp_path / "a.png").data, 1 - GREY, atol=0.003)


def test_red_and_green_are_i_and_q(tmp_path):
    Image.fromarray(np.dstack([BYTES, BYTES[::-1], 0 * BYTES])).save(tmp_path / "a.png")
    frame = read_frame_image(tmp_path / "a.png", iq_image=True, crop=Box(5, 2, 30, 20))
    assert frame.kind == "complex"
    np.testing.assert_allclose(frame.data, (GREY + 1j * GREY[::-1])[2:22, 5:35], atol=0.003)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"iq_image": True}, "is grey"), ({"crop": Box(50, 0, 20, 9)}, "60×40")]
)
def test_settings_that_do_not_fit_are_refused(tmp_path, settings, cause):
    Image.fromarray(BYTES).convert("RGB").save(tmp_path / "a.png")
    with pytest.raises(InputError, match=cause):
        read_frame_image(tmp_path / "a.png", **settings)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    Image.fromarray(BYTES).save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match="over 100 megapixels"):
        read_frame_image(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
def test_a_mutated_image_gives_a_frame_or_our_error(tmp_path, suffix):
    path, rng, refused = tmp_path / f"a{suffix}", np.random.default_rng(0), 0
    Image.fromarray(BYTES).convert("RGB").save(path)
    original = np.fromfile(path, np.uint8)
    for _ in range(150):
        content = original[
            : rng.choice([len(original), rng.integers(200, len(original) + 200)])
        ].copy()
        content[rng.integers(min(len(content), 160), size=2)] = rng.integers(256, size=2)
        content.tofile(path)
        try:
            assert np.isfinite(read_frame_image(path).data).all()
        except InputError:
            refused += 1
    assert refused > 10
