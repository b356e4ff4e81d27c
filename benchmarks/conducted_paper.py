"""The conducted-emissions paper's Tables 3 and 4 and their figures, made again.

python benchmarks/conducted_paper.py -o DIR [--pairs FOLDER] [--steps 600] [--seeds 3]

FOLDER holds six or more two-channel recordings, a clamp and then a probe, and for the CER NAME.png
beside each that shows text. Without it they are simulated. The last two by name are the unseen
ones. A second run keeps the models that DIR already has.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tables import print_table
from traces import clamp_and_probe, screen_of

import rasterleak
from rasterleak import Recording
from rasterleak.files.pairs import list_captures
from rasterleak.files.recordings import is_recording, recording_files
from rasterleak.lab.known import open_screen
from rasterleak.lab.score_trace import rastered_cers
from rasterleak.lab.traces import first_picture
from rasterleak.progress import silent
from rasterleak.raster.rows import detect_lines
from rasterleak.simulate.conducted import with_gaussian_noise
from rasterleak.training.settings import Settings
from rasterleak.training.trace_data import load_split

NETWORKS = {"DnCNN": "dncnn", "DnCNNS": "dncnns", "S-DnCNN": "s-dncnn", "BRDNet": "brdnet"}
SLOW_RATE_HZ = 1e6
SNRS_DB = -5.06 + np.linspace(-4.5, 4.5, 7)  # the paper's range, around its mean
UNSEEN = 2
SCORED_SAMPLES, PIECE_SAMPLES = 200_000, 20_000


def simulate_folder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, style in enumerate(["photograph", "text", "text", "thumbnails", "text"] * 2):
        rng = np.random.default_rng([6, number])
        screen = screen_of(rng, style)
        if style == "text":
            rasterleak.write_image(folder / f"{number}.png", screen)
        rasterleak.write_sigmf(
            folder / str(number),
            [np.stack(clamp_and_probe(screen, rng, snr_db=-0.4), axis=1)],
            sample_rate_hz=250e6,
            datatype="rf32_le",
            channels=2,
        )


def downsampled(path):
    probe = rasterleak.open_recording(path, channel=2)
    step = max(round(probe.sample_rate_hz / SLOW_RATE_HZ), 1)
    return probe.read(0, probe.samples // step * step).reshape(-1, step).mean(axis=1)


def with_snrm(labels):
    rng = np.random.default_rng(0)
    for label in labels:
        clean = label.read(0, label.samples)
        for snr_db in SNRS_DB:
            yield (
                Recording.from_array(with_gaussian_noise(rng, clean, snr_db), label.sample_rate_hz),
                label,
            )


def measured(path):
    clamp, probe = (rasterleak.open_recording(path, channel=channel) for channel in (1, 2))
    label = rasterleak.match_channels(clamp, probe).label_as_trace(probe)
    return clamp, Recording.from_array(label.read(0, clamp.samples), clamp.sample_rate_hz)


def denoised(trace, label, **settings):
    samples = rasterleak.denoise_trace(trace, **settings).read()
    return Recording.from_array(samples, trace.sample_rate_hz)


def mean_error(pairs):
    errors = [rasterleak.trace_error(result, label) for result, label in pairs]
    return np.mean([(error.snr_db, error.rmse) for error in errors], axis=0)


def network_row(name, folder, snrm, unseen, arguments):
    """The first seed's results, and the cells of its row."""
    first, errors, seen_snrs = None, [], []
    for seed in range(arguments.seeds):
        model = folder.with_name(f"{folder.name}-{name}-{seed}.onnx")
        settings = {"pairs": folder, "snrm": snrm, "seed": seed}
        if not model.exists():
            rasterleak.train(name, model, steps=arguments.steps, **settings)
        parts = load_split(Settings(**settings), 1000, silent).training[:2]
        seen = [(one.trace, one.label) for one in parts]
        seen = list(with_snrm([parts[0].label])) if snrm else pieces(seen)
        cases = pieces(unseen)
        run = partial(denoised, model=model)
        errors.append(mean_error([(run(*case), case[1]) for case in cases]))
        seen_snrs.append(mean_error([(run(*case), case[1]) for case in seen])[0])
        first = first or run(*unseen[-1])
    (snr, rmse), spread = np.mean(errors, axis=0), np.ptp(errors, axis=0)[0] / 2
    return first, [f"{snr:.2f} ± {spread:.2f}", f"{rmse:.4f}", f"{np.mean(seen_snrs):.2f}"]


def pieces(cases):
    """The networks are slow, so a long trace is scored on pieces from all along it."""

    def cut(trace):
        if trace.samples <= SCORED_SAMPLES:
            return trace
        starts = np.linspace(0, trace.samples - PIECE_SAMPLES, SCORED_SAMPLES // PIECE_SAMPLES)
        samples = np.concatenate([trace.read(int(start), PIECE_SAMPLES) for start in starts])
        return Recording.from_array(samples, trace.sample_rate_hz)

    return [tuple(map(cut, case)) for case in cases]


def make_table(number, folder, unseen, arguments, screen=None):
    snrm, results, rows = number == 3, {}, {}
    ways = {
        "Noisy": lambda trace, label: trace,
        "Best linear filter": rasterleak.best_linear_filter,
        "Wavelet": partial(denoised, method="wavelet"),
        "S-DnCNN, shipped": partial(denoised, method="s-dncnn"),
        "`auto`": denoised,
    }
    for title, name in NETWORKS.items():
        results[title], rows[title] = network_row(name, folder, snrm, unseen, arguments)
    for title, way in ways.items():
        pairs = [(way(trace, label), label) for trace, label in unseen]
        snr, rmse = mean_error(pieces(pairs))
        results[title], rows[title] = pairs[-1][0], [f"{snr:.2f}", f"{rmse:.4f}", ""]
    head, label = ["Method", "SNR, dB", "RMSE", "SNR on seen pictures"], unseen[-1][1]
    if screen:
        known = open_screen(rasterleak.Options(screen=screen))
        cers = rastered_cers(list(results.values()), label, known, "tesseract")
        head.append("CER")
        for row, cer in zip(rows.values(), cers, strict=True):
            row.append("" if cer is None else f"{cer:.3f}")
    print_table(f"Table {number}", head, [[title, *row] for title, row in rows.items()])
    plot(arguments.output / f"table-{number}.png", results | {"Label": label}, rows)


def plot(path, traces, rows):
    """Each method's waveform and picture, and a bar for its SNR."""
    label = traces["Label"]
    detection = detect_lines(label, None)
    figure = Figure((13, 1.7 * len(traces)), layout="constrained")
    start, clean = label.samples // 2, label.read(0, label.samples)
    for (name, trace), (wave, picture, bar) in zip(
        traces.items(), figure.subplots(len(traces), 3, width_ratios=(3, 3, 1)), strict=True
    ):
        for one, colour in ((trace, "C0"), (label, "C1")):
            wave.plot(one.read(start, 600), colour, linewidth=0.7)
        wave.set_ylabel(name.strip("`"))
        picture.set_axis_off()
        if detection.found_video:
            frame = first_picture(trace, detection)
            frame = frame if label.sample_rate_hz <= SLOW_RATE_HZ else frame[300:480]
            picture.imshow(frame, "gray", vmin=clean.min(), vmax=clean.max(), aspect="auto")
        bar.set(xlim=(-6, 24), yticks=[], xlabel="SNR, dB", visible=name in rows)
        bar.barh(0, float(rows.get(name, "0")[0].split()[0]))
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--steps", type=int, default=600, help="for every network")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    folder = arguments.pairs or arguments.output / "recordings"
    if not folder.exists() and not arguments.pairs:
        simulate_folder(folder)
    files = sorted(filter(is_recording, list_captures(folder)))
    slow, fast = arguments.output / "slow", arguments.output / "fast"
    fast.mkdir(parents=True, exist_ok=True)
    for path in files[:-UNSEEN]:
        rasterleak.write_sigmf(
            slow / path.stem, [downsampled(path)], sample_rate_hz=SLOW_RATE_HZ, datatype="rf32_le"
        )
        for file in recording_files(path):
            if not (fast / file.name).exists():
                (fast / file.name).symlink_to(file.resolve())
    labels = [Recording.from_array(downsampled(path), SLOW_RATE_HZ) for path in files[-UNSEEN:]]
    make_table(3, slow, list(with_snrm(labels)), arguments)
    screen = files[-1].with_suffix(".png")
    unseen = [measured(path) for path in files[-UNSEEN:]]
    make_table(4, fast, unseen, arguments, screen if screen.exists() else None)


if __name__ == "__main__":
    main()
