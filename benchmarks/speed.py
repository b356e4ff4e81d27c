"""Time and peak memory of the commands on simulated input, each in a new process.

python benchmarks/speed.py [--sweep]
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import rasterleak
from rasterleak.simulate.lettering import default_lettering
from rasterleak.simulate.receiver import Receiver

# A fresh process starts the command, or the peak would count this one's memory too.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def run(title, *arguments):
    command = Path(sys.executable).with_name("rasterleak")
    started = time.perf_counter()
    megabytes = float(
        subprocess.check_output([sys.executable, "-c", LAUNCHER, command, *arguments])
    )
    seconds = time.perf_counter() - started
    print(f"{title:<56}{seconds:7.2f} s{megabytes:7.0f} MB", flush=True)
    return seconds


def write_pair(name, width, height, size_px=16):
    """A page full of text, and a frame of it."""
    rng = np.random.default_rng(width)
    lines = [
        default_lettering().random_text(rng, int(1.6 * width / size_px), prose=True)
        for _ in range(int(height / size_px / 1.5) - 2)
    ]
    screen = rasterleak.text_screen(lines, width, height, size_px=size_px).pixels
    rasterleak.write_image(f"{name}-screen.png", screen)
    frame = rasterleak.simulate_frame(screen, rng=rng, receiver=Receiver())
    rasterleak.write_image(f"{name}.png", rasterleak.render(frame))


def commands():
    patch = np.random.default_rng(0).random((256, 512), np.float32)
    for title, job in (
        ("adaptive_wiener", rasterleak.adaptive_wiener),
        ("restore", rasterleak.restore),
    ):
        seconds = np.median(timeit.repeat(lambda job=job: job(patch), number=1, repeat=30))
        print(f"{title + ', 512×256':<56}{1000 * seconds:7.1f} ms")
    for name, size in (("xga", (1024, 768)), ("900p", (1600, 900)), ("4k", (3840, 2160))):
        write_pair(name, *size)
    rasterleak.simulate_file("900p-screen.png", "recording", sample_rate_hz=50e6)
    run("--help", "--help")
    run("denoise, 1600×900", "denoise", "900p.png", "-o", "out")
    run("denoise, 3840×2160", "denoise", "4k.png", "-o", "out")
    run("assess, dense 1024×768 frame", "assess", "xga.png", "-o", "out")
    run("  with its screen", "assess", "xga.png", "--screen", "xga-screen.png", "-o", "out")
    run(
        "assess, dense 1600×900 page, 0.5 s at 50 MS/s",
        "assess",
        "recording.sigmf-meta",
        "-o",
        "out",
    )


def sweeps():
    """One worker against the same assessments in a loop, and memory against the count of inputs."""
    write_pair("small", 400, 160, size_px=28)
    for count in (20, 200):
        Path(f"in{count}").mkdir()
        for number in range(count):
            os.link("small.png", f"in{count}/{number}.png")
    started = time.perf_counter()
    for number in range(200):
        rasterleak.assess(f"in200/{number}.png", output=f"loop/{number}")
    looped = time.perf_counter() - started
    print(f"{'200 small frames, assessed in a loop':<56}{looped:7.2f} s")
    seconds = run("sweep of them, one worker", "sweep", "in200", "--workers", "1", "-o", "one")
    print(f"{'  its overhead':<56}{seconds / looped - 1:7.1%}")
    run("sweep of 20", "sweep", "in20", "-o", "few")
    run("sweep of 200", "sweep", "in200", "-o", "many")
    run("  again, with nothing changed", "sweep", "in200", "-o", "many")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sweeps() if "--sweep" in sys.argv else commands()
