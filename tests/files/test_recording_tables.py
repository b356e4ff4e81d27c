"""Oscilloscope tables, in each vendor's layout and as people save them again."""

import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rasterleak.errors import InputError
from rasterleak.files.recordings import open_recording, table

VOLTS = np.random.default_rng(0).normal(size=(120, 2)).round(3)


def rows(form):
    """Rows at 250 MS/s, from a format over the row `n`, the time `t` and the volts `a` and `b`."""
    times = (np.arange(len(VOLTS)) - 50) * 4e-9
    return "".join(
        form.format(n=n, t=t, us=t * 1e6, a=a, b=b, mb=b * 1e3) + "\n"
        for n, (t, (a, b)) in enumerate(zip(times, VOLTS, strict=True))
    )


def beside(settings, text):
    lines = text.splitlines()
    left = settings + [","] * (len(lines) - len(settings))
    return "".join(f"{one},,{line},\n" for one, line in zip(left, lines, strict=True))


PLAIN = "Time (s),CH1 (V),CH2 (V)\n" + rows("{t:.5e},{a:.3f},{b:.3f}")
LAYOUTS = {
    "plain": PLAIN,
    "no header": rows("{t:.5e},{a},{b}"),
    "units row": "x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t:+.5E},{a:+E},{b:+E}"),
    "prefixes": "Time,Channel A,Channel B\n(µs),(V),(mV)\n\n" + rows("{us:.8f},{a},{mb:.1f}"),
    "increment": "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-2.0e-07,4.0e-09\n"
    + rows("{n},{a:.3e},{b:.3e},"),
    "interval in a cell": "CH1V,CH2V,t0 = -2e-7s,tInc = 4ns\n" + rows("{a},{b},,"),
    "settings above": '"Points =",120,\n"Scale = ",0.1,2\n"Time (s)","Voltage (V)","Voltage (V)"\n'
    + rows("{t:G},{a},{b}")
    + ",,\n",
    "settings beside": beside(
        ["Record Length,1.2e+02", "Sample Interval,4.0e-09", ",", "Vertical Units,V"],
        rows("  {t:.12f},  {a:.5f},  {b:.5f}"),
    ),
    "unnamed time": ",CH1,CH2\nSecond,Volt,Volt\n" + rows("{t:.5e},{a:.3e},{b:.3e}, "),
    "data frame": ",time_us,left,right\n" + rows("{n},{us:.3f},{a},{b}"),
    "time last": "CH1,CH2,Time/s\n" + rows("{a},{b},{t:.5e}"),
}


def decimal_commas(text, separator):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", separator))


SAVES = {
    "unchanged": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: decimal_commas(text, ";"),
    "tabs": lambda text: decimal_commas(text, "\t"),
    "quoted": lambda text: re.sub(
        r"[^;\n]+", r'"\g<0>"', decimal_commas(text.replace('"', ""), ";")
    ).replace(";", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "title": lambda text: "Bench 3, run 12\n2024\n\n" + text,
    "no last line end": lambda text: text.rstrip("\n"),
}


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return open_recording(tmp_path / "a.csv", **options)

    return open_text


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_however_it_is_saved(opened, layout, save):
    recording = opened(SAVES[save](LAYOUTS[layout]), channel=2)
    assert (recording.channels, recording.sample_rate_hz) == (2, 2.5e8)
    np.testing.assert_allclose(recording.read(), VOLTS[:, 1], atol=1e-6)
    assert not any("cut" in note or "lacks" in note for note in recording.notes)


@pytest.mark.parametrize("characters", [1, 100, 999])
def test_blocks_equal_the_whole(opened, monkeypatch, characters):
    monkeypatch.setattr(table, "_BLOCK_CHARACTERS", characters)
    recording = opened(PLAIN.replace("\n", "\n\n", 30))
    assert recording.sample_rate_hz == 2.5e8
    np.testing.assert_allclose(recording.read(), VOLTS[:, 0], atol=1e-6)


def test_columns_parted_by_blanks(opened):
    recording = opened("# time volts\n" + rows("  {t:12.4e}   {a:8.3f}"))
    assert recording.sample_rate_hz == 2.5e8
    np.testing.assert_allclose(recording.read(), VOLTS[:, 0], atol=1e-6)


def test_one_column_needs_a_rate(opened):
    with pytest.raises(InputError, match="--sample-rate"):
        opened(rows("{a}"))
    np.testing.assert_allclose(opened(rows("{a}"), sample_rate_hz=1).read(), VOLTS[:, 0], atol=1e-6)
    assert opened("Sample Rate: 2.5 GSa/s\n" + rows("{a}")).sample_rate_hz == 2.5e9


def test_columns_named_i_and_q_are_one_complex_channel(opened):
    recording = opened("t,I,Q\n" + rows("{t},{a},{b}"))
    np.testing.assert_allclose(recording.read(), VOLTS @ [1, 1j], atol=1e-6)


def test_a_micro_sign_from_windows(opened):
    recording = opened(LAYOUTS["prefixes"], "cp1252")
    assert (recording.sample_rate_hz, recording.unit) == (2.5e8, "V")


def test_channels_go_by_name_or_number_unless_these_disagree(opened):
    text = PLAIN.replace("CH2", "CH4").replace("CH1", "CH 2")
    for channel, index in [(None, 0), (1, 0), ("ch2", 0), ("CH4", 1), (4, 1)]:
        assert opened(text, channel=channel).read(0, 1) == pytest.approx(VOLTS[0, index])
    assert "1 of 2 (CH 2)" in opened(text).notes[0]
    with pytest.raises(InputError, match="could be CH 2 or CH4"):
        opened(text, channel=2)
    with pytest.raises(InputError, match="takes 1 to 2, or a name: CH 2, CH4"):
        opened(text, channel=0)


@pytest.mark.parametrize("form", [".2e", ".3e", ".7f"])
def test_rounded_times(opened, form):
    times = np.arange(20_001) * 1.6e-9
    text = "".join(f"{time:{form}},{n % 7}\n" for n, time in enumerate(times))
    assert opened(text).sample_rate_hz == pytest.approx(6.25e8, rel=1e-3)


@pytest.mark.parametrize("lost", [2, 8, 15])
def test_a_cut_row_is_left_out(opened, lost):
    recording = opened(PLAIN[:-lost], channel=2)
    np.testing.assert_allclose(recording.read(), VOLTS[:-1, 1], atol=1e-6)
    assert "cut" in recording.notes[0]


def test_values_beyond_the_range_stay_infinite(opened):
    assert opened(PLAIN + "2.8e-07,-∞,0\n").read()[-1] == -np.inf


def without_line(text, number, new=""):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: number - 1], new, *lines[number:]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (without_line(PLAIN, 60, "3.2e-08,n/a,1\n"), r"line 60 \('3.2e-08,n/a,1'\) lacks a number"),
        (without_line(PLAIN, 60), "times jump at 3.6e-08. Pass --sample-rate"),
        (PLAIN + rows("{t:.5e},{a},{b}"), "backwards at -2e-07"),
        (PLAIN.replace("(s)", "(div)"), "'div'. Pass --sample-rate"),
        (PLAIN.replace("(s)", "(MS)"), "'MS'. Pass --sample-rate"),
        (rows("{a:.3f}").replace(".", ","), "decimal comma"),
        (rows("{n};1,234.5"), "thousands"),
        (rows("{n};{a};1\xa0234,5"), "thousands"),
        (without_line(PLAIN, 60, "nan,1,1\n"), "not all finite"),
        (rows("{t},{a} mV,{b}"), "not plain numbers"),
        ("Dear all,\nno numbers here.\n", "no table"),
        (",".join(["1"] * 100_000), "a sample a row"),
        (rows("{t}" + ",{a}" * 300), "1 to 256"),
        ("\0".join(PLAIN), "UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_trusted_is_refused(opened, text, message):
    with pytest.raises(InputError, match=message):
        opened(text)


def test_a_long_table_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("rasterleak.files.recordings.storage._SPOOL_MEMORY_BYTES", 1000)
    monkeypatch.setattr(table, "_BLOCK_CHARACTERS", 1 << 18)
    (tmp_path / "a.csv").write_text("CH1,CH2\n" + rows("{a:.25f},{b:.25f}") * 5000)
    tracemalloc.start()
    recording = open_recording(tmp_path / "a.csv", sample_rate_hz=1e9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "a.csv").stat().st_size / 2
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: recording.read(at, 1000), range(0, 600_000, 1000)))
    np.testing.assert_allclose(np.concatenate(parts), np.tile(VOLTS[:, 0], 5000), atol=1e-6)
