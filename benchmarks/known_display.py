"""Verdicts on simulated recordings of a card, 0.5 s at 40 MS/s, with and without the card given.

python benchmarks/known_display.py [LEAKS] [QUIET]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from signals import LINKS, draw_quiet

import rasterleak
from rasterleak.files.images import to_grey
from rasterleak.raster.matched import match_display

MODES = ("1280x720@60", "1920x1080@60", "1024x768@60", "1600x900@60")


def leaks(cards, count):
    for snr_db in (-35, -42):
        blind, known = Counter(), Counter()
        for seed in range(count):
            rng, path = np.random.default_rng([seed, 35]), cards[seed % len(cards)]
            card = rasterleak.read_card(path)
            recording = rasterleak.simulate_recording(
                card.pixels,
                rasterleak.parse_mode(card.mode),
                rng=rng,
                link=LINKS[seed % 3],
                snr_db=snr_db,
                clock_error_ppm=rng.uniform(-300, 300),
                drift_ppm_per_s=rng.uniform(-0.05, 0.05),
                tuning_offset_hz=rng.uniform(-2e6, 2e6),
            )
            blind[rasterleak.detect(recording, thorough=False).found_video] += 1
            known[rasterleak.assess(recording, screen=path).verdict] += 1
        print(f"{snr_db} dB: {blind[True]} of {count} found blind; with the card, {dict(known)}")


def quiet(cards, count):
    """Displays that are off, among tones, hum and bursts."""
    found = 0
    for seed in range(count):
        card = rasterleak.read_card(cards[seed % len(cards)])
        modes = [rasterleak.parse_mode(card.mode)]
        found += match_display(draw_quiet(5000 + seed), modes, to_grey(card.pixels)) is not None
    print(f"Off: the search for the card found something in {found} of {count}")


if __name__ == "__main__":
    counts = [*map(int, sys.argv[1:]), 12, 200] if len(sys.argv) != 2 else [int(sys.argv[1]), 200]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [rasterleak.write_cards(mode, Path(scratch, f"{mode}.png"))[0] for mode in MODES]
        leaks(paths, counts[0])
        quiet(paths, counts[1])
