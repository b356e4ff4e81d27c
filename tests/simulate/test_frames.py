import numpy as np
import pytest

import rasterleak
from rasterleak.errors import InputError
from rasterleak.simulate.channel import Channel, propagate
from rasterleak.simulate.lettering import load_lettering
from rasterleak.simulate.links import Link, emit, random_link
from rasterleak.simulate.receiver import Receiver, receive


def test_vga_emits_the_level_and_nothing_in_the_blanking():
    mode = rasterleak.parse_mode("640x480@60")
    screen = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype="u1")
    emission = emit(screen, Link(np.array([1, 0, 2j])), mode)
    assert emission.shape == (525, 800)
    np.testing.assert_allclose(emission[:480, :640], screen / 255 @ [1, 0, 2j], atol=1e-6)
    assert not emission[480:].any()
    assert not emission[:, 640:].any()


def test_white_on_tmds_is_a_stripe_of_seven_pixels():
    line = emit(np.full((1, 141, 3), 255, np.uint8), random_link(np.random.default_rng(1)))[0, 1:]
    np.testing.assert_allclose(line[7:], line[:-7], atol=1e-5)
    assert np.abs(line[1:] - line[:-1]).max() > 0.5


def test_an_echo_comes_later():
    pulse = np.eye(1, 64, 10, np.complex64)
    arrived = propagate(pulse, Channel(np.array([0, 7]), np.array([1, 0.5j])))
    np.testing.assert_allclose(arrived, pulse + 0.5j * np.roll(pulse, 7), atol=1e-5)


def test_the_receivers_noise_has_the_stated_level_and_band():
    receiver = Receiver("complex", samples_per_px=0.3, carrier=0, noise=0.4)
    noise = receive(np.zeros((200, 512), np.complex64), receiver, np.random.default_rng(0)).data
    assert noise.std() == pytest.approx(0.4, rel=0.03)
    power = (np.abs(np.fft.fft(noise)) ** 2).sum(0)
    assert power[np.abs(np.fft.fftfreq(512)) > 0.2].sum() < 0.03 * power.sum()


@pytest.mark.parametrize("style", ["page", "desktop", "terminal", "photograph"])
def test_a_seed_fixes_the_screen_and_its_frame(style):
    def make(seed):
        rng = np.random.default_rng(seed)
        screen = rasterleak.random_screen(rng, 200, 120, style=style)
        return rasterleak.simulate_frame(screen.pixels, rng=rng).data

    assert np.array_equal(make(1), make(1))
    assert not np.array_equal(make(1), make(2))


@pytest.mark.parametrize(("style", "text_is_lighter"), [("page", False), ("terminal", True)])
def test_coverage_marks_the_text_in_either_theme(style, text_is_lighter):
    screen = rasterleak.random_screen(np.random.default_rng(0), 300, 200, style=style, size_px=24)
    text, paper = screen.pixels[screen.coverage > 0.8], screen.pixels[screen.coverage == 0]
    assert (text.mean() > paper.mean()) == text_is_lighter
    assert abs(text.mean() - paper.mean()) > 80


def test_word_lists_are_used_and_bad_fonts_are_named(tmp_path):
    (tmp_path / "words").write_text("zqz\n")
    lettering = load_lettering(words=[tmp_path / "words"])
    assert "zqz" in lettering.random_text(np.random.default_rng(0), 400, prose=True)
    (tmp_path / "bad.ttf").write_bytes(b"no font")
    with pytest.raises(InputError, match=r"bad\.ttf"):
        load_lettering([tmp_path / "bad.ttf"])
