"""From simulated recordings of 24 px random letters at −5 dB to the text reported, with no hints.

python benchmarks/recorded_text.py [CASES_A_LINK] [OCR]
"""

import string
import sys

import numpy as np
from rapidfuzz.distance import Levenshtein

import rasterleak

MODES = ("1024x768@60", "1280x720@60", "800x600@60")


def case(rng, link, mode, ocr):
    lines = [
        " ".join(
            "".join(rng.choice(list(string.ascii_lowercase), 6)) for _ in range(mode.width // 130)
        )
        for _ in range(mode.height // 36 - 2)
    ]
    conducted = link == "conducted"
    recording = rasterleak.simulate_recording(
        rasterleak.text_screen(lines, mode.width, mode.height, size_px=24).pixels,
        mode,
        rng=rng,
        link=link,
        sample_rate_hz=250e6 if conducted else 0.4 * mode.pixel_clock_hz,
        duration_s=0.06 if conducted else 0.5,
        snr_db=-5,
        clock_error_ppm=rng.uniform(-100, 100),
    )
    read = "".join(line.characters for line in rasterleak.assess(recording, ocr=ocr).text)
    truth = "".join("".join(lines).split())
    return min(Levenshtein.distance(read, truth) / len(truth), 1)


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 6
    ocr = sys.argv[2] if sys.argv[2:] else "rapidocr"
    for link in ("tmds", "vga", "conducted"):
        rng = np.random.default_rng(24)
        modes = [rasterleak.parse_mode(MODES[number % len(MODES)]) for number in range(count)]
        cers = [case(rng, link, mode, ocr) for mode in modes]
        print(f"{link:<10}mean CER {np.mean(cers):.3f}  each:", *(f"{cer:.3f}" for cer in cers))


if __name__ == "__main__":
    main()
