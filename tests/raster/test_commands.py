import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from rasterleak.cli.main import app
from rasterleak.errors import InputError
from rasterleak.files.frames import load_frame

SMALL = ["--sample-rate", "8M", "--duration", "0.12"]


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def bench(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("bench")
    Image.fromarray(written()).save(folder / "screen.png")
    settings = ["--snr", 6, "--bits", 12, "--tuning-offset", "-1M", "--clock-error", 100]
    invoke("simulate", folder / "screen.png", "-o", folder / "bench", *SMALL, *settings)
    return folder / "bench.sigmf-meta"


def test_raster_writes_the_frame_of_what_simulate_wrote(bench, tmp_path):
    assert "640x480@60" in invoke("raster", bench, "-o", tmp_path)
    facts = json.loads((tmp_path / "raster.json").read_text())
    refresh_hz = pytest.approx(59.940476 * 1.0001, rel=1e-6)
    assert facts["timing"] == {"refresh_hz": refresh_hz, "total_lines": 525, "mode": "640x480@60"}
    assert (facts["frames_averaged"], facts["leak_snr_db"]) == (7, pytest.approx(6, abs=0.3))
    frame = load_frame(tmp_path / "raster.npz")
    assert frame.carrier_offset_hz == pytest.approx(-1e6 + 3 * 2517.5, abs=5)
    with Image.open(tmp_path / "raster.png") as picture:
        assert picture.size == frame.data.shape[::-1] == (800, 525)


def test_a_stretch_by_the_papers_method_without_its_blanking(bench, tmp_path):
    options = ["--method", "magnitude", "--crop", "--start", 0.02, "--duration", 0.07]
    invoke("raster", bench, "-o", tmp_path, *options)
    frame = load_frame(tmp_path / "raster.npz")
    assert (frame.kind, frame.frames_averaged, frame.data.shape) == ("magnitude", 4, (525, 800))
    with Image.open(tmp_path / "raster.png") as picture:
        assert picture.size == (640, 480)


def test_finding_nothing_leaves_no_earlier_frame_behind(bench, tmp_path):
    invoke("raster", bench, "-o", tmp_path / "out")
    invoke("simulate", "-o", tmp_path / "off", "--off", "--tone", "1M", "--hum", *SMALL)
    assert "No video signal" in invoke(
        "raster", tmp_path / "off.sigmf-meta", "-o", tmp_path / "out"
    )
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["raster.json"]
    np.zeros(99_999, np.complex64).tofile(tmp_path / "dead.cf32")
    said = invoke("raster", tmp_path / "dead.cf32", "--sample-rate", "8M", "-o", tmp_path / "out")
    assert said.startswith("Inconclusive")


def test_bad_input_names_the_file(bench, tmp_path):
    with pytest.raises(InputError, match=r"bench.sigmf-meta: --start 9"):
        invoke("raster", bench, "-o", tmp_path, "--start", 9)
    with pytest.raises(InputError, match=r"screen.png: .* do not fit"):
        invoke(
            "simulate", bench.with_name("screen.png"), "--mode", "640x400@85", "-o", tmp_path / "x"
        )
