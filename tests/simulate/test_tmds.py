"""Against DVI 1.0: the decoder of its figure 3-6, and the encoder of figure 3-5."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from rasterleak.simulate import tmds


def bits(symbols):
    return symbols[..., None].astype(int) >> np.arange(10) & 1


def decode(symbols):
    q = bits(symbols)
    word = q[..., :8] ^ q[..., 9:]
    rest = word[..., 1:] ^ word[..., :-1] ^ (1 - q[..., 8:9])
    return np.concatenate([word[..., :1], rest], axis=-1) @ (1 << np.arange(8))


@given(arrays(np.uint8, (3, 40)))
def test_what_is_encoded_decodes(levels):
    assert (decode(tmds.encode(levels)) == levels).all()


def test_every_level_decodes_and_keeps_the_line_balanced():
    steady = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 2000, axis=1)
    levels = np.vstack(
        [steady, np.random.default_rng(0).integers(256, size=(64, 2000), dtype="u1")]
    )
    symbols = tmds.encode(levels)
    assert (decode(symbols) == levels).all()
    assert np.abs(np.cumsum((2 * bits(symbols) - 1).sum(-1), axis=1)).max() <= 8


def test_data_has_few_transitions_and_control_has_many():
    def transitions(symbols):
        return np.abs(np.diff(bits(symbols))).sum(-1)

    levels = np.random.default_rng(0).integers(256, size=(8, 4000), dtype="u1")
    assert transitions(tmds.encode(levels)).max() <= 5
    assert transitions(tmds.CONTROL_SYMBOLS).min() >= 7


@pytest.mark.parametrize(
    ("level", "symbols"),
    [
        (0x00, [0x100, 0x3FF, 0x100, 0x3FF, 0x100, 0x3FF, 0x100, 0x3FF, 0x100, 0x100]),
        (0xFF, [0x200, 0x0FF, 0x0FF, 0x200, 0x0FF, 0x200, 0x0FF, 0x200, 0x0FF, 0x0FF]),
        (0x10, [0x1F0] * 10),
    ],
)
def test_steady_levels_follow_the_flow_chart(level, symbols):
    assert tmds.encode(np.full((2, 10), level, np.uint8)).tolist() == [symbols] * 2
