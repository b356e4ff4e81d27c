"""Whether each capture aligns with its own screen, and with a screen from another pair.

python benchmarks/alignment.py PAIRS [PAIRS ...]
"""

import sys
import time

import rasterleak
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.captures import open_frame
from rasterleak.lab.examine import examine


def main():
    pairs = [pair for folder in sys.argv[1:] for pair in list_pairs(folder)]
    screens = list(dict.fromkeys(pair.screen for pair in pairs))
    for number, pair in enumerate(pairs):
        frame = open_frame(pair.capture, rasterleak.Options())
        others = [screen for screen in screens if screen != pair.screen]
        for screen in [pair.screen, *others[number % max(len(others), 1) :][:1]]:
            started = time.perf_counter()
            found = examine(frame, screen=rasterleak.read_screen(screen)).alignment
            result = (
                f"aligns, {found.agreement:.0%} by {found.method}" if found else "does not align"
            )
            seconds = time.perf_counter() - started
            whose = "own" if screen == pair.screen else screen.name
            print(f"{pair.capture.name:<28}{whose:<22}{result:<32}{seconds:.1f} s")


if __name__ == "__main__":
    main()
