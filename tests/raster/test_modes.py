import math
import re
import shutil
import subprocess
from dataclasses import astuple

import pytest

from rasterleak.errors import SettingError
from rasterleak.modes import MODES, VideoMode, cvt_mode, parse_mode

needs_edid_decode = pytest.mark.skipif(
    shutil.which("edid-decode") is None, reason="edid-decode, the reference, is not installed"
)


def edid_decode(*arguments):
    text = subprocess.run(["edid-decode", *arguments], capture_output=True, text=True).stdout
    pattern = r"(\d+)x(\d+) +([\d.]+) Hz +\S+ +([\d.]+) kHz +([\d.]+) MHz"
    modes = set()
    for width, height, refresh_hz, line_khz, clock_mhz in re.findall(pattern, text):
        clock_hz = round(float(clock_mhz) * 1e6)
        columns = round(clock_hz / 1e3 / float(line_khz))
        lines = round(clock_hz / columns / float(refresh_hz))
        modes.add(VideoMode(int(width), int(height), columns, lines, clock_hz))
    return modes


def is_cvt(mode, rate, reduced):
    size = f"w={mode.width},h={mode.height},fps={rate},rb={reduced}"
    (reference,) = edid_decode("--cvt", size)
    # Its floating point can round a clock that is an exact number of kilohertz down by one.
    return astuple(mode) == pytest.approx(astuple(reference), rel=5e-6)


@needs_edid_decode
def test_every_mode_is_one_that_edid_decode_gives():
    listed = edid_decode("--list-dmts", "--list-vics", "--list-established-timings")
    for mode in set(MODES) - listed:
        assert any(is_cvt(mode, math.ceil(mode.refresh_hz), reduced) for reduced in range(3)), mode


@needs_edid_decode
def test_no_progressive_dmt_mode_is_missing():
    assert edid_decode("--list-dmts") <= set(MODES)


@needs_edid_decode
@pytest.mark.parametrize("reduced", [0, 1, 2])
@pytest.mark.parametrize("size", [(2256, 1504, 60), (480, 272, 60), (1920, 1280, 90)])
def test_cvt_formula(size, reduced):
    assert is_cvt(cvt_mode(*size, reduced=reduced), size[2], reduced)


@pytest.mark.parametrize(
    ("text", "totals", "refresh_hz"),
    [
        ("1280x720@60", (1650, 750), 60),
        ("1920×1080", (2200, 1125), 60),
        ("1920x1080@59.94", (2200, 1125), 59.94006),
        ("1024x768 @ 70 Hz", (1328, 806), 70.06936),
        ("640x480@72", (832, 520), 72.8088),
        ("1280x800@59.81", (1680, 831), 59.81033),
        ("2256x1504@60", (2416, 1547), 59.99917),
        ("1280x800@60/1408x816", (1408, 816), 60),
    ],
)
def test_parse_mode(text, totals, refresh_hz):
    mode = parse_mode(text)
    assert (mode.total_columns, mode.total_lines) == totals
    assert mode.refresh_hz == pytest.approx(refresh_hz, abs=1e-4)


def test_every_name_parses_to_a_mode_of_that_name():
    assert all(parse_mode(mode.name).name == mode.name for mode in MODES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1080p", "WIDTHxHEIGHT@RATE"),
        ("1280x720@5", "23 to 250 Hz"),
        ("7680x4320@60", "200 to 2400"),
        ("0x0@60", "pixels wide"),
        ("1280x720@60/1000x750", "plus its blanking"),
    ],
)
def test_bad_modes_say_why(text, cause):
    with pytest.raises(SettingError, match=cause):
        parse_mode(text)
