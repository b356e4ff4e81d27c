import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

import rasterleak
from rasterleak.errors import MissingDependencyError
from rasterleak.measure.ocr import ocr_engine
from rasterleak.simulate.channel import random_channel
from rasterleak.simulate.links import random_link
from rasterleak.simulate.receiver import Receiver

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

LINES = [
    "The harbour office opens at seven",
    "Ferry number 42 leaves from pier B",
    "Bring a warm coat and some bread",
    "Nobody may board after the whistle",
    "Tickets cost 18 crowns for adults",
]
OTHER_LINES = [
    "Compile the kernel with extra flags",
    "Then reboot twice and check each log",
    "Seven warnings came from the linker",
    "Update every package before Monday",
    "Our backup finished without faults",
]


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as failed")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--fail-on-skip"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def lines():
    return LINES


@pytest.fixture(scope="session")
def page():
    return rasterleak.text_screen(LINES, 640, 288, size_px=28).pixels


@pytest.fixture(scope="session")
def other_page():
    """The same layout as `page`, with other words."""
    return rasterleak.text_screen(OTHER_LINES, 640, 288, size_px=28).pixels


@pytest.fixture(scope="session")
def leak():
    """Simulates an HDMI frame of a screen."""

    def simulate(screen, *, seed=3, mode=None, **receiver):
        rng = np.random.default_rng(seed)
        return rasterleak.simulate_frame(
            screen,
            rng=rng,
            link=random_link(rng),
            channel=random_channel(rng, mild=True),
            receiver=Receiver(**receiver),
            mode=mode,
        )

    return simulate


@pytest.fixture(scope="session")
def pair(tmp_path_factory, page, other_page, leak):
    """A folder with screen.png, other.png and frame.png, a frame of the first."""
    folder = tmp_path_factory.mktemp("pair")
    rasterleak.write_image(folder / "screen.png", page)
    rasterleak.write_image(folder / "other.png", other_page)
    rasterleak.write_image(folder / "frame.png", rasterleak.render(leak(page)))
    return folder


@pytest.fixture(scope="session")
def tesseract():
    try:
        ocr_engine("tesseract")
    except MissingDependencyError:
        pytest.skip("needs the system package tesseract-ocr-eng")
    return "tesseract"


@pytest.fixture(params=["rapidocr", "tesseract"])
def ocr(request):
    return request.getfixturevalue("tesseract") if request.param == "tesseract" else request.param


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, and returns its status, output and errors."""
    from rasterleak.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rasterleak", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run
