"""Video modes: the table of standard timings, and how a user names one."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace

from rasterleak.errors import SettingError

REFRESH_RANGE_HZ = (23.0, 250.0)
TOTAL_LINES_RANGE = (200, 2400)


@dataclass(frozen=True)
class VideoMode:
    """A display timing: the visible picture, and the totals that include blanking."""

    width: int
    height: int
    total_columns: int
    total_lines: int
    pixel_clock_hz: float

    @property
    def refresh_hz(self) -> float:
        return self.pixel_clock_hz / (self.total_columns * self.total_lines)

    @property
    def line_rate_hz(self) -> float:
        return self.refresh_hz * self.total_lines

    @property
    def name(self) -> str:
        return f"{self.width}x{self.height}@{round(self.refresh_hz)}"


def cvt_mode(width: int, height: int, refresh_hz: float, *, reduced: int = 1) -> VideoMode:
    """The timing that VESA's Coordinated Video Timings formula gives a size and rate.

    `reduced` is the version of reduced blanking, 1 or 2, or 0 for the blanking of a CRT.
    """
    syncs = {(4, 3): 4, (16, 9): 5, (16, 10): 6, (5, 4): 7, (15, 9): 7}
    sync = next((n for (x, y), n in syncs.items() if height * x == width * y), 10)
    cells = width // 8 * 8
    if reduced:
        line_us = (1e6 / refresh_hz - 460) / height
        lines = height + max(int(460 / line_us) + 1, 15 if reduced == 2 else sync + 10)
        columns, step_hz = (width + 80, 1e3) if reduced == 2 else (cells + 160, 250e3)
        clock_hz = refresh_hz * lines * columns
    else:
        line_us = (1e6 / refresh_hz - 550) / (height + 3)
        lines = height + 3 + max(int(550 / line_us) + 1, sync + 7)
        duty = max(30 - 0.3 * line_us, 20)
        columns, step_hz = cells + int(cells * duty / (100 - duty) / 16) * 16, 250e3
        clock_hz = 1e6 * columns / line_us
    return VideoMode(width, height, columns, lines, math.floor(clock_hz / step_hz) * step_hz)


# Progressive DMT, CTA-861 and EDID established timings up to 600 MHz, the commonest sizes first.
# A size, then each of its timings as total columns x total lines : pixel clock in MHz.
_LISTED = """
1920x1080 2200x1125:148.5 2750x1125:74.25 2640x1125:74.25 2200x1125:74.25 2750x1125:148.5
1920x1080 2640x1125:148.5 2640x1125:297 2200x1125:297
1280x720  1650x750:74.25 3300x750:59.4 3960x750:74.25 3300x750:74.25 2500x750:90
1280x720  1980x750:74.25 1980x750:148.5 1650x750:148.5
1600x900  1800x1000:108
1366x768  1792x798:85.5 1500x800:72
1024x768  1344x806:65 1328x806:75 1312x800:78.75 1376x808:94.5 1184x813:115.5
1280x1024 1688x1066:108 1688x1066:135 1728x1072:157.5 1440x1084:187.25
1920x1200 2080x1235:154 2592x1245:193.25 2608x1255:245.25 2624x1262:281.25 2080x1271:317
1680x1050 1840x1080:119 2240x1089:146.25 2272x1099:187 2288x1105:214.75 1840x1112:245.5
1440x900  1600x926:88.75 1904x934:106.5 1936x942:136.75 1952x948:157 1600x953:182.75
1280x800  1440x823:71 1680x831:83.5 1696x838:106.5 1712x843:122.5 1440x847:146.25
800x600   1056x628:40 1024x625:36 1040x666:50 1056x625:49.5 1048x631:56.25
800x600   960x636:73.25
640x480   800x525:25.175 864x525:30.24 832x520:31.5 840x500:31.5 832x509:36
3840x2160 4400x2250:594 5500x2250:297 5280x2250:297 4400x2250:297 5500x2250:594
3840x2160 5280x2250:594
640x350   832x445:31.5
640x400   832x445:31.5
720x400   900x449:28.32 936x446:35.5 900x449:35.5
720x480   858x525:27 858x525:54 858x525:108
720x576   864x625:27 864x625:54 864x625:108
832x624   1152x667:57.284
848x480   1088x517:33.75
1152x864  1600x900:108
1152x870  1456x915:100
1280x768  1440x790:68.25 1664x798:79.5 1696x805:102.25 1712x809:117.5 1440x813:140.25
1280x960  1800x1000:108 1728x1011:148.5 1440x1017:175.5
1360x768  1792x795:85.5 1520x813:148.25
1400x1050 1560x1080:101 1864x1089:121.75 1896x1099:156 1912x1105:179.5 1560x1112:208
1600x1200 2160x1250:162 2160x1250:175.5 2160x1250:189 2160x1250:202.5 2160x1250:229.5
1600x1200 1760x1271:268.25
1680x720  2200x750:99 3300x750:59.4 3168x750:59.4 2640x750:59.4 2750x750:99
1680x720  2200x750:82.5 2000x825:165 2000x825:198
1792x1344 2448x1394:204.75 2456x1417:261 1952x1423:333.25
1856x1392 2528x1439:218.25 2560x1500:288 2016x1473:356.5
1920x1440 2600x1500:234 2640x1500:297 2080x1523:380.5
2048x1152 2250x1200:162
2560x1080 3000x1100:198 3750x1100:99 3200x1125:90 3520x1125:118.8 3750x1100:198
2560x1080 3300x1125:185.625 2970x1250:371.25 3300x1250:495
2560x1600 2720x1646:268.5 3504x1658:348.5 3536x1672:443.25 3536x1682:505.25 2720x1694:552.75
4096x2160 4176x2222:556.744 4176x2222:556.188 4400x2250:594 5500x2250:297 5280x2250:297
4096x2160 4400x2250:297 5500x2250:594 5280x2250:594
5120x2160 7500x2200:396 7200x2200:396 6000x2200:396
"""

# Common monitors whose timing is the formula's: size, rates, versions of reduced blanking.
_FORMULA = (
    (1920, 1080, (60,), (1, 0, 2)),
    (1920, 1080, (75, 120, 144, 165, 240), (1,)),
    (2560, 1440, (60, 75, 120), (1, 2)),
    (2560, 1440, (144,), (2,)),
    (3840, 2160, (60, 30), (1, 2)),
    (1600, 900, (60,), (1, 0)),
    (1280, 720, (60,), (1, 0)),
    (1152, 864, (60,), (0,)),
    (1024, 600, (60,), (0,)),
    (800, 480, (60,), (0,)),
    (2560, 1080, (60,), (1,)),
    (2880, 1800, (60,), (1,)),
    (3440, 1440, (60, 50, 100), (1,)),
    (3840, 1600, (60,), (1,)),
    (5120, 1440, (60,), (1,)),
)

MODES: tuple[VideoMode, ...] = (
    *(
        VideoMode(int(width), int(height), int(columns), int(lines), round(float(mhz) * 1e6, 0))
        for width, height, row in re.findall(r"^(\d+)x(\d+) (.*)", _LISTED, re.MULTILINE)
        for columns, lines, mhz in re.findall(r"(\d+)x(\d+):(\S+)", row)
    ),
    *(
        cvt_mode(width, height, rate, reduced=version)
        for width, height, rates, versions in _FORMULA
        for rate in rates
        for version in versions
    ),
)
"""The standard modes. Of two that share a name or a timing, the commoner comes first."""


def parse_mode(text: str) -> VideoMode:
    """The mode that `1280x720@60` names. Without a rate it is 60 Hz.

    A size and rate in no table get CVT's reduced blanking, which most panels follow. To state
    the totals instead, append them: `1280x800@60/1408x816`.
    """
    match = re.fullmatch(
        r"(\d{1,5})x(\d{1,5})(?:[@p](\d{1,4}(?:\.\d+)?)(?:hz)?)?(?:/(\d{1,5})x(\d{1,5}))?",
        text.lower().replace("×", "x").replace(" ", ""),
    )
    if match is None:
        raise SettingError(
            f"{text!r} is not a video mode. Write WIDTHxHEIGHT@RATE, for example 1280x720@60, "
            "and for a panel with its own blanking add the totals: 1280x800@60/1408x816."
        )
    width, height, refresh_hz = int(match[1]), int(match[2]), float(match[3] or 60)
    if not REFRESH_RANGE_HZ[0] <= refresh_hz <= REFRESH_RANGE_HZ[1]:
        raise SettingError(
            f"mode {text}: the refresh rate must be from {REFRESH_RANGE_HZ[0]:g} to "
            f"{REFRESH_RANGE_HZ[1]:g} Hz."
        )
    if not 64 <= width <= 8192 or height == 0:
        raise SettingError(f"mode {text}: a picture is 64 to 8192 pixels wide, and has a height.")
    if match[4]:
        columns, lines = int(match[4]), int(match[5])
        if not (width <= columns <= 4 * width and height <= lines):
            raise SettingError(
                f"mode {text}: the totals after the slash are the picture plus its blanking."
            )
        mode = VideoMode(width, height, columns, lines, refresh_hz * columns * lines)
    else:
        mode = _listed_mode(width, height, refresh_hz) or cvt_mode(width, height, refresh_hz)
    if not TOTAL_LINES_RANGE[0] <= mode.total_lines <= TOTAL_LINES_RANGE[1]:
        raise SettingError(
            f"mode {text} has {mode.total_lines} lines with its blanking; rasterleak handles "
            f"{TOTAL_LINES_RANGE[0]} to {TOTAL_LINES_RANGE[1]}."
        )
    return mode


def _listed_mode(width: int, height: int, refresh_hz: float) -> VideoMode | None:
    near = [
        mode
        for mode in MODES
        if (mode.width, mode.height) == (width, height) and abs(mode.refresh_hz - refresh_hz) < 1
    ]
    if not near or refresh_hz.is_integer():
        return near[0] if near else None
    # CTA-861 also runs its whole rates 1000/1001 as fast: 59.94 Hz for 60 Hz.
    slowed = [
        replace(mode, pixel_clock_hz=mode.pixel_clock_hz / 1.001)
        for mode in near
        if mode.refresh_hz % 6 == 0
    ]
    return min(near + slowed, key=lambda mode: abs(mode.refresh_hz - refresh_hz))
