"""The shipped trace denoisers on simulated 1024×768@60 VGA, from a probe and from a clamp.

python benchmarks/traces.py [--quick]
"""

import sys
from dataclasses import replace

import numpy as np
from tables import print_table

import rasterleak
from rasterleak import Recording
from rasterleak.lab.known import Known
from rasterleak.lab.score_trace import rastered_cers
from rasterleak.raster.views import part
from rasterleak.simulate.conducted import random_clamp, with_gaussian_noise
from rasterleak.simulate.lettering import default_lettering

MODE = rasterleak.parse_mode("1024x768@60")
CLAMP = replace(random_clamp(np.random.default_rng(0)), low_hz=2e3)
MOST_FOR_NETWORK = 5_000_000  # samples


def screen_of(rng, style):
    if style != "text":
        return rasterleak.random_screen(rng, MODE.width, MODE.height, style=style).pixels
    lines = [default_lettering().random_text(rng, 75, prose=True) for _ in range(24)]
    return rasterleak.text_screen(lines, MODE.width, MODE.height, size_px=20).pixels


def clamp_and_probe(screen, rng, *, snr_db):
    """The clamp's noise is set so that it has this SNR against the probe, once they are matched."""
    traces = rasterleak.simulate_conducted(screen, MODE, rng=rng, clamp=CLAMP, clock_error_ppm=30)
    clean, probe = (Recording.from_array(a, 1) for a in (traces.clamp_without_noise, traces.probe))
    label = rasterleak.match_channels(clean, probe).label_as_trace(probe).read(0, clean.samples)
    noise = traces.clamp - traces.clamp_without_noise
    wanted = np.mean(label**2) * 10 ** (-snr_db / 10) - np.var(traces.clamp_without_noise - label)
    return traces.clamp_without_noise + noise * np.sqrt(wanted / np.mean(noise**2)), traces.probe


def case(style, source, rate_hz, duration_s, snr_db):
    rng = np.random.default_rng([7, int(rate_hz)])
    screen = screen_of(rng, style)
    traces = rasterleak.simulate_conducted(
        screen,
        MODE,
        rng=rng,
        sample_rate_hz=rate_hz,
        duration_s=duration_s,
        snr_db=snr_db,
        clock_error_ppm=-40,
    )
    noisy, clean = traces.clamp, traces.clamp_without_noise
    if source == "probe":
        clean = traces.probe
        noisy = with_gaussian_noise(rng, clean, snr_db)
    noisy, clean = (Recording.from_array(one, rate_hz) for one in (noisy, clean))
    start = min(noisy.samples, MOST_FOR_NETWORK)
    results = [
        noisy,
        rasterleak.best_linear_filter(noisy, clean),
        rasterleak.denoise_trace(noisy, method="wavelet"),
        rasterleak.denoise_trace(part(noisy, 0, start), method="s-dncnn"),
        rasterleak.denoise_trace(noisy),
    ]
    results[2:] = [Recording.from_array(one.read(), rate_hz) for one in results[2:]]
    snrs = [rasterleak.trace_error(one, part(clean, 0, one.samples)).snr_db for one in results]
    cells = [f"{snr:.1f}" for snr in snrs]
    if style == "text" and rate_hz > MODE.pixel_clock_hz:
        cers = rastered_cers(results, clean, Known(screen, MODE), "tesseract")
        cells = [f"{cell} ({cer:.2f})" for cell, cer in zip(cells, cers, strict=True)]
    return [f"{style}, {source}, {rate_hz / 1e6:g} MS/s, {duration_s * 1e3:g} ms", *cells]


CASES = [
    ("text", "probe", 250e6, 0.02, -0.4),
    ("text", "clamp", 250e6, 0.02, -0.4),
    ("photograph", "clamp", 250e6, 0.02, -0.4),
    ("thumbnails", "probe", 1e6, 0.1, -5.06),
    ("text", "clamp", 250e6, 0.1, -0.4),
    ("text", "clamp", 100e6, 0.02, -10),
    ("text", "clamp", 100e6, 0.02, 20),
    ("photograph", "clamp", 1e9, 0.002, 5),
    ("photograph", "probe", 20e6, 0.05, 5),
]

if __name__ == "__main__":
    print_table(
        "SNR in dB (and CER by Tesseract)",
        ["Trace", "Noisy", "Best linear filter", "Wavelet", "S-DnCNN", "`auto`"],
        [case(*one) for one in (CASES[:4] if "--quick" in sys.argv else CASES)],
    )
