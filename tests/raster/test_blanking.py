"""The picture is found in simulated whole rasters, and nothing else is taken for one."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from rasterleak.frame import Box, Frame
from rasterleak.modes import parse_mode
from rasterleak.raster.blanking import crop_to_picture, find_active_area, shows_video
from rasterleak.simulate.links import Link, complex_normal, emit, random_link
from rasterleak.timing import Timing

SVGA = parse_mode("800x600")


@cache
def page(width, height, paper=255, margin=30):
    screen = np.full((height, width, 3), paper, np.uint8)
    rng = np.random.default_rng(0)
    for baseline in range(margin + 14, height - margin, 22):
        words = "".join(rng.choice(list("abcdefghkmnoprstuwy   "), rng.integers(30, 200)))
        line = screen[baseline - 14 : baseline + 6, margin : width - margin].copy()
        cv2.putText(line, words, (0, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255 - paper,) * 3)
        screen[baseline - 14 : baseline + 6, margin : width - margin] = line
    return screen


def raster(mode, link="tmds", kind="magnitude", noise=0.1, **look):
    """A frame's data with the picture at its top left."""
    rng = np.random.default_rng(1)
    cable = random_link(rng) if link == "tmds" else Link(np.ones(3))
    emission = emit(page(mode.width, mode.height, **look), cable, mode)
    data = emission / np.abs(emission).max() + 2 + noise * complex_normal(rng, emission.shape)
    return {"magnitude": np.abs(data), "real": data.real, "complex": data}[kind]


def wrapped(data, left, top):
    return np.roll(data, top * data.shape[1] + left)


@pytest.mark.parametrize("kind", ["magnitude", "real", "complex"])
@pytest.mark.parametrize("link", ["tmds", "vga"])
@pytest.mark.parametrize(("left", "top", "gain"), [(0, 0, 1), (700, 400, -1), (1055, 627, 1e-9)])
def test_a_wrapped_raster_gives_back_exactly_its_picture(kind, link, left, top, gain):
    data = raster(SVGA, link, kind) * np.float32(gain)
    frame = Frame(wrapped(data, left, top), kind, frames_averaged=7)
    assert find_active_area(frame) == Box(left, top, 800, 600)
    picture = crop_to_picture(frame)
    assert np.array_equal(picture.data, data[:600, :800])
    assert (picture.kind, picture.frames_averaged) == (kind, 7)
    assert crop_to_picture(picture) is picture


def test_sync_pulses_data_islands_and_stripes_do_not_mislead():
    data = raster(SVGA, noise=0.3)
    data[:, 840:968] += 0.5
    data[:, 1010:1040] -= 1
    data[605:, :800] -= 0.6
    data += np.random.default_rng(2).normal(0, 0.3, (628, 1)).astype(np.float32)
    assert find_active_area(Frame(wrapped(data, 300, 200))) == Box(300, 200, 800, 600)


@pytest.mark.parametrize(("shown", "guessed"), [("1280x960", "1600x900"), ("1600x900", "1280x960")])
def test_the_blanking_decides_between_modes_with_the_same_totals(shown, guessed):
    mode = parse_mode(shown)
    frame = Frame(wrapped(raster(mode), 900, 77), timing=Timing(60.001, 1000, parse_mode(guessed)))
    picture = crop_to_picture(frame)
    assert picture.timing == Timing(60.001, 1000, mode)
    assert picture.data.shape == (mode.height, mode.width)


@pytest.mark.parametrize(
    ("name", "size", "given"),
    [
        ("1920x1080", (592, 1125), False),
        ("640x480", (1201, 788), False),
        ("800x600", (900, 700), True),
    ],
)
def test_resized_rasters_return_to_the_pixel_grid(name, size, given):
    mode = parse_mode(name)
    data = raster(mode, "vga")
    image = 3 - cv2.resize(wrapped(data, 500, 300), size, interpolation=cv2.INTER_AREA)
    picture = crop_to_picture(Frame(image), mode if given else None).data
    assert picture.shape == (mode.height, mode.width)
    shown = cv2.blur(data[: mode.height, : mode.width], (4, 1))
    assert np.corrcoef(picture.ravel(), shown.ravel())[0, 1] < -0.7


def test_a_panel_in_no_standard_is_cropped_by_its_edges():
    panel = parse_mode("1000x560@60/1130x583")
    frame = Frame(wrapped(raster(panel), 640, 100), timing=Timing(60, 583))
    assert find_active_area(frame) == Box(638, 98, 1004, 564)


@pytest.mark.parametrize("margin", [12, 30, 200])
def test_black_margins_on_an_analogue_link_are_kept_and_no_text_is_cut(margin):
    data = raster(SVGA, "vga", noise=0.02, paper=0, margin=margin)
    picture = crop_to_picture(Frame(wrapped(data, 700, 400)), SVGA).data
    text, kept = np.argwhere(data > 2.5), np.argwhere(picture > 2.5)
    assert np.array_equal(text - text[0], kept - kept[0])
    assert picture.shape[0] >= 600
    assert picture.shape[1] >= 800


@pytest.mark.parametrize("size", [(1600, 900), (1024, 768), (802, 603), (1280, 720), (1200, 800)])
@pytest.mark.parametrize("margin", [30, 250])
def test_a_picture_comes_back_untouched(size, margin):
    frame = Frame.from_array(page(*size, margin=margin)[..., 0])
    assert find_active_area(frame) is None
    assert crop_to_picture(frame) is frame
    assert crop_to_picture(frame, parse_mode("{}x{}".format(*size))) is frame


@pytest.mark.parametrize("value", [0, 1, np.nan, None])
def test_a_frame_of_nothing_has_no_blanking_and_loses_nothing(value):
    noise = np.random.default_rng(3).random((628, 1056), np.float32)
    frame = Frame(noise if value is None else np.full_like(noise, value), timing=Timing(60, 628))
    for one in frame, replace(frame, timing=None):
        assert find_active_area(one) is None
        assert crop_to_picture(one).data.shape == noise.shape
        assert not shows_video(one)


def test_blanking_alone_or_text_alone_shows_video():
    assert shows_video(Frame(wrapped(raster(SVGA, "vga", noise=3, margin=300), 9, 9)))
    assert shows_video(Frame(raster(SVGA, kind="complex"), "complex"))
    assert shows_video(Frame(raster(SVGA, "vga", paper=0, margin=270)[:600, :800]))


def test_interference_shows_no_video():
    rng = np.random.default_rng(4)
    row, column = np.mgrid[:525, :800]
    noise = rng.normal(size=row.shape)
    for name, data in {
        "blurred noise": cv2.GaussianBlur(noise, (0, 0), 2),
        "noise in a border": np.pad(noise, 1, constant_values=-20),
        "sparks": noise + 30 * (rng.random(row.shape) < 0.002),
        "stripes": noise * np.exp(rng.normal(size=(525, 1))) + 5 * np.sin(row / 9),
        "a tone": np.sin(0.3 * column + 0.05 * row),
        "tones": np.sin(0.9 * column + 2 * row) + np.sin(0.1 * column - 0.7 * row) + noise / 5,
    }.items():
        assert not shows_video(Frame.from_array(data)), name
