"""Whether text is reported that was not there.

python benchmarks/invented_text.py               200 simulated frames of noise and stripes
python benchmarks/invented_text.py --pairs DIR   the errors in what is reported, blind
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz

import rasterleak
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.known import open_screen
from rasterleak.simulate.receiver import random_receiver, receive


def empty_frame(rng, number, is_complex):
    """Half come from the simulated receiver; the rest are made in ways that training never saw."""
    shape = (384, 640)
    if number % 2:
        receiver = random_receiver(rng, size_px=60)
        receiver = replace(receiver, kind="complex") if is_complex else receiver
        return receive(np.zeros(shape, np.complex64), receiver, rng)
    data = stripes(rng, shape)
    return rasterleak.Frame.from_array(data + 1j * stripes(rng, shape) if is_complex else data)


def stripes(rng, shape):
    rows, columns = np.indices(shape)
    data = rng.choice([rng.normal, rng.rayleigh, rng.laplace, rng.uniform])(size=shape)
    for _ in range(rng.integers(4)):
        across, down = rng.uniform(0, 1, 2) * rng.permutation([1, rng.random() < 0.3])
        wave = np.sin(across * columns + down * rows + rng.uniform(0, 7))
        data += rng.uniform(0.3, 4) * (np.sign(wave) if rng.random() < 0.5 else wave)
    data += rng.choice([0, 1]) * rng.normal(size=(1, shape[1]))
    data += rng.choice([0, 1]) * rng.normal(size=(shape[0], 1))
    return data


def noise(count, ocr, is_complex):
    rng, verdicts, characters = np.random.default_rng(2027), Counter(), 0
    for number in range(count):
        found = rasterleak.assess(empty_frame(rng, number, is_complex), ocr=ocr)
        verdicts[found.verdict] += 1
        characters += found.characters_read
        if found.text:
            print(number, [line.text for line in found.text])
    print(f"{count} frames, {characters} characters reported: {dict(verdicts)}")


def pairs(folder, ocr):
    """Each reported line is set against the stretch of the screen's text that is most like it."""
    lengths, errors = [], []
    for pair in list_pairs(folder):
        known = open_screen(rasterleak.Options(screen=pair.screen))
        truth = "".join(line.characters for line in known.lines("rapidocr"))
        found = rasterleak.assess(pair.capture, ocr=ocr)
        print(f"{pair.capture.name:<32}{found.verdict:<10}{found.characters_read:>6}")
        for line in found.text:
            lengths.append(len(line.characters))
            errors.append(1 - fuzz.partial_ratio(line.characters, truth) / 100)
    print(
        f"{len(lengths)} lines and {sum(lengths)} characters reported, of which "
        f"{np.average(errors, weights=lengths):.1%} are wrong; "
        f"{np.count_nonzero(np.greater(errors, 0.5))} lines are more than half wrong"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--complex", action="store_true", help="make every noise frame complex")
    parser.add_argument("--ocr", default="rapidocr")
    arguments = parser.parse_args()
    if arguments.pairs:
        pairs(arguments.pairs, arguments.ocr)
    else:
        noise(arguments.count, arguments.ocr, arguments.complex)


if __name__ == "__main__":
    main()
