"""The video-frames paper's figures and tables, made again.

python benchmarks/frames_paper.py -o DIR [--pairs PAIRS [--test PAIRS]] [--minutes 15]

Without --pairs it simulates 1080p recordings of 33.4 ms, each of four patches of text. Without
--test it scores the screens that the data set holds out. A second run keeps what DIR already has.
"""

import argparse
import itertools
import json
import timeit
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rapidfuzz.distance import Levenshtein
from tables import print_table

import rasterleak
from rasterleak.files.images import dark_on_light, to_bytes, to_grey
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.aligning import align_pairs
from rasterleak.lab.captures import open_frame
from rasterleak.measure.scores import pooled_cer, reference_lines, score_lines
from rasterleak.simulate.augmentation import PATCH_PX, with_noise
from rasterleak.simulate.lettering import default_lettering
from rasterleak.training.loop import History

SIGMAS = (0, 15, 25, 55)
LINES, COLUMNS = PATCH_PX


def simulate_pairs(folder, screens=10):
    mode, rng = rasterleak.parse_mode("1920x1080@60"), np.random.default_rng(1080)
    for number in range(screens):
        screen = np.full((mode.height, mode.width, 3), 255, np.uint8)
        for top, left in itertools.product((LINES, 3 * LINES), (0, 2 * COLUMNS)):
            size = int(rng.integers(24, 37))
            rows = range(int((LINES / size - 3) / 1.5) + 1)
            text = [default_lettering().random_text(rng, 600 // size, prose=True) for _ in rows]
            patch = rasterleak.text_screen(text, COLUMNS, LINES, size_px=size).pixels
            screen[top : top + LINES, left : left + COLUMNS] = patch
        recording = rasterleak.simulate_recording(
            screen,
            mode,
            rng=np.random.default_rng(2),  # the same cable for every screen
            sample_rate_hz=60e6,
            duration_s=0.0334,
            snr_db=rng.uniform(0, 10),
            clock_error_ppm=rng.uniform(-50, 50),
        )
        frame = rasterleak.rasterize(recording, rasterleak.find_timing(recording, mode=mode))
        (folder / str(number)).mkdir(parents=True, exist_ok=True)
        rasterleak.write_image(folder / f"{number}.png", screen)
        rasterleak.write_image(folder / f"{number}/frame.png", rasterleak.render(frame))


def text_patches(pairs):
    """Each patch with text, its screen and its lines. A frame of its screen's size is not moved."""
    known = {}
    for pair in pairs:
        screen = to_grey(rasterleak.read_screen(pair.screen))
        frame = open_frame(pair.capture, rasterleak.Options())
        if frame.data.shape != screen.shape:
            if not (aligned := align_pairs([pair], rasterleak.Options(), least_px=PATCH_PX)[0]):
                continue
            frame = aligned[0].frame
        frame = to_bytes(rasterleak.render(frame))
        for row, column in np.ndindex(*np.floor_divide(screen.shape, PATCH_PX)):
            where = rasterleak.Box(column * COLUMNS, row * LINES, COLUMNS, LINES).slices
            if (key := (pair.screen, row, column)) not in known:
                known[key] = reference_lines(screen[where], ocr="tesseract")
            if known[key]:
                yield frame[where], screen[where], known[key]


def trained(output, name, network, data, **settings):
    """The history of a run, which is kept beside its model."""
    kept = output / f"{name}.json"
    if not kept.exists():
        run = rasterleak.train(network, output / f"{name}.onnx", pairs=data, **settings)
        kept.write_text(json.dumps(vars(run.histories[0])))
    return History(**json.loads(kept.read_text()))


def plot_curves(path, histories):
    figure = Figure((6, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Steps", ylabel="Validation SSIM")
    for name, history in histories.items():
        axes.plot(*zip(*history.checks, strict=True), marker=".", label=name)
    axes.legend()
    figure.savefig(path)


def plot_pictures(path, pictures):
    figure = Figure((10.5, 2.9 * -(-len(pictures) // 2)), layout="constrained")
    for number, (name, picture) in enumerate(pictures.items(), 1):
        axes = figure.add_subplot(-(-len(pictures) // 2), 2, number, title=name)
        axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
        axes.set_axis_off()
    figure.savefig(path)


def methods(output):
    """Each takes a patch, and gives its picture and its ink."""

    def filtered(function):
        return lambda patch: (picture := function(patch), dark_on_light(picture))

    def restored(model):
        return lambda patch: tuple(vars(rasterleak.restore(patch, model=model)).values())

    return {
        "Frame": filtered(lambda patch: patch),
        "Adaptive Wiener": filtered(rasterleak.adaptive_wiener),
        "Auto-encoder": restored(output / "autoencoder.onnx"),
        "U-Net": restored(output / "unet.onnx"),
        "Shipped restorer": restored(None),
    }


def whole_patch_errors(ink, truth):
    wanted = "".join(line.characters for line in truth)
    read = "".join(line.characters for line in rasterleak.read_text(ink, ocr="tesseract"))
    return min(Levenshtein.distance(read, wanted), len(wanted)), len(wanted)


def print_scores(ways, patches):
    rows = []
    for sigma in SIGMAS:
        rng = np.random.default_rng(sigma)
        noisy = [(with_noise(x, sigma, rng) / np.float32(255), y) for x, y, _ in patches]
        ssims = [[rasterleak.ssim(way(x)[0], y) for x, y in noisy] for way in ways.values()]
        rows.append([f"σ = {sigma}", *(f"{ssim:.2f}" for ssim in np.mean(ssims, axis=1))])
    blank = np.mean([rasterleak.ssim(np.ones_like(y), y) for _, y, _ in patches])
    print_table(
        f"Table 2: SSIM of {len(patches)} patches. A blank one scores {blank:.2f}.",
        ["Noise added", *ways],
        rows,
    )
    by_line, by_patch, times = ["1 − line CER"], ["Whole patches"], ["A patch"]
    for way in ways.values():
        inks = [(way(x / np.float32(255))[1], truth) for x, _, truth in patches]
        lines = [line for pair in inks for line in score_lines(*pair, ocr="tesseract")]
        errors, characters = np.sum([whole_patch_errors(*pair) for pair in inks], axis=0)
        by_line.append(f"{1 - pooled_cer(lines):.0%}")
        by_patch.append(f"{1 - errors / characters:.0%}")
        runs = timeit.repeat(lambda way=way: way(noisy[0][0]), number=1, repeat=20)
        times.append(f"{1000 * np.median(runs):.1f} ms")
    print_table("Table 3: Tesseract's accuracy", ["", *ways], [by_line, by_patch])
    print_table("Table 4: time", ["", *ways], [times])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--minutes", type=float, default=15, help="a network; half for each rate")
    parser.add_argument("--rates", type=float, nargs="*", default=(0.005, 0.05, 0.5))
    arguments = parser.parse_args()
    output, minutes = arguments.output, arguments.minutes
    pairs, data = arguments.pairs or output / "pairs", output / "dataset"
    if not (data / "manifest.json").exists():
        if not arguments.pairs:
            simulate_pairs(pairs)
        rasterleak.make_dataset(pairs, data)
    manifest = rasterleak.read_manifest(data)
    ways = [one.alignment.method for one in manifest.accepted]
    print("Aligned:", {way: ways.count(way) for way in ways}, "Rejected:", len(manifest.rejected))

    networks = {n: trained(output, n, n, data, minutes=minutes) for n in ("autoencoder", "unet")}
    rates = {
        f"Adam at {rate}": trained(
            output, f"rate-{rate}", "unet", data, minutes=minutes / 2, preset="paper", rate=rate
        )
        for rate in arguments.rates
    }
    plot_curves(output / "figure-10.png", networks)
    if rates:
        plot_curves(output / "rates.png", rates)
    print_table(
        "Figure 10, and the sweep of rates",
        ["Run", "Steps", "Validation SSIM"],
        [[name, one.steps, f"{one.checks[-1][1]:.3f}"] for name, one in (networks | rates).items()],
    )

    held_out = {pairs / patch.capture for patch in manifest.patches if patch.split == "validation"}
    tested = [pair for pair in list_pairs(pairs) if pair.capture in held_out]
    patches = list(text_patches(list_pairs(arguments.test) if arguments.test else tested))
    frame, screen = patches[0][0] / np.float32(255), patches[0][1]
    windows = {"Fixed, 13×13": (13, 13), "Fixed, 3×3": (3, 3), "Adaptive": (13, 3)}
    filtered = {
        name: rasterleak.adaptive_wiener(frame, window=large, small_window=small)
        for name, (large, small) in windows.items()
    }
    plot_pictures(output / "figures-4-5.png", {"Frame": frame, **filtered})
    pictures = {name: way(frame)[0] for name, way in methods(output).items()}
    plot_pictures(output / "figure-11.png", pictures | {"Screen": screen})
    print_scores(methods(output), patches)


if __name__ == "__main__":
    main()
