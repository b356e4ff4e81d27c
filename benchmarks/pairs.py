"""Line CER and SSIM over a pair folder: raw, Wiener-filtered, restored, and another tool's output.

python benchmarks/pairs.py PAIRS [--model ONNX] [--peer FOLDER] [--ocr rapidocr] [--each]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import rasterleak
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.captures import open_frame
from rasterleak.lab.examine import examine
from rasterleak.lab.known import open_screen
from rasterleak.measure.scores import pooled_cer


def candidates(pair, known, model, arguments):
    """Each method's picture and ink. A frame of its screen's size is taken as it stands."""
    frame = open_frame(pair.capture, rasterleak.Options(iq_image=arguments.iq_image))
    if frame.data.shape == known.pixels.shape[:2]:
        raw = frame.data if frame.kind == "magnitude" else rasterleak.render(frame)
        restored = rasterleak.restore(frame, model=model)
        ours = restored.picture, restored.ink
    else:
        examined = examine(frame, model=model, mode=known.mode, screen=known.pixels)
        if examined.alignment is None:
            print(f"{pair.capture} does not align, and is left out")
            return {}
        raw, ours = examined.pictures.raster, (examined.pictures.restored, examined.pictures.ink)
    found = {
        "Raw": (raw, None),
        "Wiener": (rasterleak.adaptive_wiener(raw), None),
        "Restored": ours,
    }
    if arguments.peer:
        path = arguments.peer / pair.capture.relative_to(arguments.pairs)
        found["Peer"] = rasterleak.read_frame_image(path).data, None
    return {name: found[name] for name in arguments.only or found}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--peer", type=Path, help="outputs, laid out as the captures are")
    parser.add_argument("--ocr", default="tesseract")
    parser.add_argument("--iq-image", action="store_true")
    parser.add_argument("--only", nargs="+", help="some of: Raw Wiener Restored Peer")
    parser.add_argument("--each", action="store_true", help="print every frame's CER too")
    arguments = parser.parse_args()
    model, results = arguments.model, defaultdict(list)
    for pair in list_pairs(arguments.pairs):
        known = open_screen(rasterleak.Options(screen=pair.screen))
        for name, (picture, ink) in candidates(pair, known, model, arguments).items():
            scores = rasterleak.score_picture(
                picture, known.pixels, ink=ink, truth=known.lines(arguments.ocr), ocr=arguments.ocr
            )
            results[name].append(scores)
            if arguments.each:
                print(f"{pair.capture.name:<32}{name:<10}{scores.cer}")
    print(f"{'':<12}{'Frames':>7}{'CER':>8}{'SSIM':>8}{'Blank':>8}{'PSNR':>8}  ({arguments.ocr})")
    for name, scores in results.items():
        cer = pooled_cer([line for one in scores for line in one.lines])
        ssim, blank, psnr = np.mean(
            [(s.ssim, s.blank_page_ssim, s.psnr_db) for s in scores], axis=0
        )
        cer = np.nan if cer is None else cer
        print(f"{name:<12}{len(scores):>7}{cer:>8.3f}{ssim:>8.3f}{blank:>8.3f}{psnr:>8.1f}")


if __name__ == "__main__":
    main()
