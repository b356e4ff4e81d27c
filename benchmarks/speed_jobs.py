"""What `speed.py` times, and the inputs for it."""

import shutil
from pathlib import Path

import numpy as np

import rasterleak as rl
from rasterleak.simulate.lettering import default_lettering
from rasterleak.simulate.receiver import Receiver

# A page's width and height, the recording's seconds, the trace's, and a data set's patches.
SIZES = {
    "small": (640, 480, 0.05, 0.002, 40),
    "usual": (1600, 900, 0.5, 0.02, 400),
    "large": (6400, 2250, 5, 0.2, 4000),
}
COMMANDS = (
    "--help",
    "demo -o demo",
    "card --mode {0}x{1}@60 -o card.png",
    "simulate shown.png --sample-rate 50M --duration {2} --bits 16 -o made",
    "simulate --link clamp --duration {3} -o made",
    "info radio.sigmf-meta",
    "raster radio.sigmf-meta -o out",
    "assess radio.sigmf-meta -o before",
    "assess page-frame.png -o after",
    "compare before before -o out",
    "sweep radio.sigmf-meta trace.sigmf-meta -o sweep",
    "denoise page-frame.png -o out",
    "score out/page-frame.ink.png --screen page.png",
    "denoise trace.sigmf-meta -o out",
    "denoise trace.sigmf-meta --method wavelet -o out",
    "denoise trace.sigmf-meta --method s-dncnn -o out",
    "score out/trace.sigmf-meta --reference trace.sigmf-meta --reference-channel 2 --match",
    "dataset pairs --count {4} -o set",
    "train unet --pairs set --steps 20 -o unet.onnx",
    "calibrate pairs --minutes 0.1 -o bench.onnx",
)
THROUGH_COMMANDS = (
    *("assess", "calibrate", "compare", "demo", "denoise_files", "make_dataset", "raster_file"),
    *("score", "score_trace", "simulate_file", "sweep", "train", "write_cards"),
)


def write_page(name, width, height, *, size_px=16, seed=0):
    """A page full of text, and a frame of it."""
    rng = np.random.default_rng([width, seed])
    lines = [
        default_lettering().random_text(rng, int(1.6 * width / size_px), prose=True)
        for _ in range(int(height / size_px / 1.5) - 2)
    ]
    screen = rl.text_screen(lines, width, height, size_px=size_px).pixels
    rl.write_image(f"{name}.png", screen)
    frame = rl.simulate_frame(screen, rng=np.random.default_rng(3), receiver=Receiver())
    rl.write_image(f"{name}-frame.png", rl.render(frame))


def write_inputs(width, height, radio_s, trace_s, patches):
    write_page("page", width, height)
    write_page("shown", min(width, 1600), min(height, 900))
    rl.simulate_file("shown.png", "radio", sample_rate_hz=50e6, duration_s=radio_s, bits=16)
    rl.simulate_file(None, "trace", link="clamp", duration_s=trace_s)
    for number in range(max(patches // 200, 2)):
        Path(f"pairs/{number}").mkdir(parents=True)
        write_page(f"pairs/{number}", 640, 480, size_px=24, seed=number)
        shutil.move(f"pairs/{number}-frame.png", f"pairs/{number}")


def functions(width, height, radio_s, trace_s, patches):
    """Each public function that is not all of a command, ready to call."""
    rng, mode = np.random.default_rng(0), rl.parse_mode(f"{width}x{height}@60")
    screen, shown = rl.read_screen("page.png"), rl.read_screen("shown.png")
    frame, radio = rl.read_frame_image("page-frame.png"), rl.open_recording("radio.sigmf-meta")
    timing, grey = rl.find_timing(radio), frame.data
    whole = rl.simulate_frame(screen, rng=rng, receiver=Receiver(), mode=mode)
    ink, alignment = rl.restore(frame).ink, rl.align(grey, screen)
    clamp, probe = (rl.open_recording("trace.sigmf-meta", channel=number) for number in (1, 2))
    rl.write_cards(mode, "card.png")
    rl.save_frame(whole, "whole.npz")
    stored = Path(__file__).parents[1] / "tests/files/stored/format-1"

    def chunks(recording):
        return (recording.read(start, 1 << 20) for start in range(0, recording.samples, 1 << 20))

    def simulated():
        settings = {"rng": rng, "sample_rate_hz": 50e6, "duration_s": radio_s}
        return sum(map(len, chunks(rl.simulate_recording(shown, timing.mode, **settings))))

    return {
        "open_recording": lambda: sum(map(len, chunks(rl.open_recording("radio.sigmf-meta")))),
        "recording_info": lambda: rl.recording_info("radio.sigmf-meta"),
        "write_sigmf": lambda: rl.write_sigmf("copy", chunks(radio), sample_rate_hz=1),
        "read_frame_image": lambda: rl.read_frame_image("page-frame.png"),
        "read_screen": lambda: rl.read_screen("page.png"),
        "read_card": lambda: rl.read_card("card.png"),
        "render": lambda: rl.render(whole),
        "write_image": lambda: rl.write_image("copy.png", grey),
        "save_frame": lambda: rl.save_frame(whole, "whole.npz"),
        "load_frame": lambda: rl.load_frame("whole.npz"),
        "load_assessment": lambda: rl.load_assessment(stored / "report"),
        "load_comparison": lambda: rl.load_comparison(stored / "comparison"),
        "load_sweep": lambda: rl.load_sweep(stored / "sweep"),
        "read_manifest": lambda: rl.read_manifest(stored / "dataset"),
        "load_model": lambda: rl.load_model(shutil.copy(rl.load_model().path, "copy.onnx")),
        "parse_mode": lambda: rl.parse_mode(mode.name),
        "stretch": lambda: rl.stretch(radio, 0.01, 0.02),
        "detect": lambda: rl.detect(radio),
        "find_timing": lambda: rl.find_timing(radio),
        "rasterize": lambda: rl.rasterize(radio, timing),
        "find_active_area": lambda: rl.find_active_area(whole, mode),
        "crop_to_picture": lambda: rl.crop_to_picture(whole, mode),
        "restore": lambda: rl.restore(frame),
        "adaptive_wiener": lambda: rl.adaptive_wiener(grey),
        "median_filter": lambda: rl.median_filter(grey),
        "denoise_trace": lambda: sum(map(len, rl.denoise_trace(clamp).chunks())),
        "align": lambda: rl.align(grey, screen),
        "to_screen_grid": lambda: rl.to_screen_grid(grey, alignment),
        "read_text": lambda: rl.read_text(ink),
        "score_picture": lambda: rl.score_picture(ink, screen),
        "ssim": lambda: rl.ssim(grey, screen),
        "psnr_db": lambda: rl.psnr_db(grey, screen),
        "trace_error": lambda: rl.trace_error(clamp, probe),
        "match_channels": lambda: rl.match_channels(clamp, probe),
        "best_linear_filter": lambda: sum(map(len, chunks(rl.best_linear_filter(clamp, probe)))),
        "random_screen": lambda: rl.random_screen(rng, width, height, style="page", size_px=16),
        "text_screen": lambda: rl.text_screen(["word " * 30] * 30, width, height, size_px=16),
        "make_card": lambda: rl.make_card(mode, rng=rng),
        "simulate_frame": lambda: rl.simulate_frame(screen, rng=rng),
        "simulate_recording": simulated,
        "simulate_conducted": lambda: rl.simulate_conducted(
            shown, timing.mode, rng=rng, duration_s=trace_s
        ),
    }
