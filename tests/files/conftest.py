import numpy as np
import pytest


@pytest.fixture
def mutate():
    return _mutate


def _mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.choice(np.flatnonzero(data))) if any(data) else 0
        words = [b"\xff\xff\xff\x7f", bytes(4), b"-", b"1e999", b'"', b"\n", b",", b"[]", b"nan"]
        new = rng.bytes(1) if rng.random() < 0.5 else words[rng.integers(len(words))]
        data[at : at + [len(new), len(new), 0, 9, len(data)][rng.integers(5)]] = new
    return bytes(data)
