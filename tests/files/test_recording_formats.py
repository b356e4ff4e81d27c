"""Each binary format, written by its own library or from its specification, is read back."""

import io
import json
import struct
import subprocess
import sys
import tarfile
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import scipy.io
import sigmf
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from rasterleak.cli.options import parse_hertz
from rasterleak.errors import InputError, SettingError
from rasterleak.files.recordings import is_recording, open_recording, recording_files, write_sigmf
from rasterleak.recording import Capture

IQ = (np.random.default_rng(0).uniform(-0.9, 0.9, (500, 2)) @ [1, 1j]).astype(np.complex64)
PAIRS = IQ.view(np.float32).reshape(-1, 2)
COUNTS = np.rint(PAIRS * 32768).astype("<i2")
SIGMF_DATATYPES = [
    domain + kind + order
    for domain in "cr"
    for kind in ("f32", "f64", "i8", "i16", "i32", "u8", "u16", "u32")
    for order in ([""] if kind[1:] == "8" else ["_le", "_be"])
]


def assert_close(actual, expected, tolerance=1e-6):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def saved(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def tar_bytes(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def meta_bytes(captures=(), **fields):
    fields = {"datatype": "cf32_le", "sample_rate": 1e6} | fields
    top, *segments = ({f"core:{k}": v for k, v in one.items()} for one in (fields, *captures))
    return json.dumps({"global": top, "captures": segments}).encode()


def sigmf_pair(folder, data, captures=(), **fields):
    saved(folder / "a.sigmf-data", data)
    return saved(folder / "a.sigmf-meta", meta_bytes(captures, **fields))


def xml_bytes(root, **fields):
    body = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    return f'<?xml version="1.0" encoding="UTF-8"?><{root}>{body}</{root}>'.encode()


def iq_tar_bytes(data, **fields):
    usual = {"Clock": "3.2e+007", "Format": "complex", "DataType": "float32", "DataFilename": "d"}
    return tar_bytes({"a.xml": xml_bytes("RS_IQ_TAR_FileFormat", **usual | fields), "d": data})


def spike_bytes():
    return xml_bytes(
        "SignalHoundIQFile",
        SampleRate=40e6,
        CenterFrequency=5.8e9,
        DataType="Complex Short",
        ScaleFactor=4,
    )


def sdriq_bytes(bits):
    header = struct.pack("<IQQII", 2_400_000, 5_000_000_000, 1_700_000_000, bits, 0)
    samples = COUNTS if bits == 16 else COUNTS.astype("<i4") << 8
    return header + struct.pack("<I", zlib.crc32(header)) + samples.tobytes()


def wav_bytes(container="WAV", subtype="PCM_16", data=PAIRS):
    buffer = io.BytesIO()
    soundfile.write(buffer, data, 2_400_000, subtype, format=container)
    return buffer.getvalue()


def save_mat(path, level, **arrays):
    """Level 7.3 is written as MATLAB does: transposed, behind a 512-byte header."""
    if level != "7.3":
        scipy.io.savemat(path, arrays, format=min(level, "5"), do_compression=level == "7")
        return path
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            is_text = isinstance(value, str)
            array = np.atleast_2d(np.array([*map(ord, value)], "u2") if is_text else value)
            if np.iscomplexobj(array):
                array = array.astype("c16").view([("real", "f8"), ("imag", "f8")])
            dataset = file.create_dataset(name, data=array.T, compression="gzip")
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


@pytest.mark.parametrize("datatype", SIGMF_DATATYPES)
def test_written_sigmf_is_valid_and_both_readers_agree(tmp_path, datatype):
    samples = IQ if datatype[0] == "c" else IQ.real
    path = write_sigmf(
        tmp_path / "run.1",
        np.array_split(samples, 3),
        sample_rate_hz=5e7,
        center_frequency_hz=5.8e9,
        datatype=datatype,
    )
    recording = open_recording(tmp_path / "run.1")
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (5e7, 5.8e9)
    assert_close(recording.read(), samples, {"8": 6e-3, "1": 3e-5}.get(datatype[2], 1e-6))
    reference = sigmf.fromfile(path)
    reference.validate()
    assert_close(recording.read(), reference.read_samples())


def test_integers_clip_at_full_scale(tmp_path):
    path = write_sigmf(tmp_path / "a", [np.array([2, -2.0])], sample_rate_hz=1, datatype="ri8")
    recording = open_recording(path)
    assert recording.read().tolist() == [recording.full_scale, -1] == [127 / 128, -1]


def test_a_failed_write_leaves_the_earlier_recording(tmp_path):
    path = write_sigmf(tmp_path / "a", [IQ], sample_rate_hz=1e6)
    with pytest.raises(SettingError, match="complex"):
        write_sigmf(tmp_path / "a", [IQ.real, IQ], sample_rate_hz=2e6, datatype="rf32_le")
    assert sorted(tmp_path.iterdir()) == sorted(recording_files(path))
    assert_close(open_recording(path).read(), IQ)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    channels=st.integers(1, 3),
    runs=st.lists(st.tuples(st.integers(1, 40), st.integers(0, 9)), min_size=1, max_size=4),
    chunk=st.integers(1, 50),
)
def test_chunks_equal_the_whole_across_capture_headers(tmp_path_factory, channels, runs, chunk):
    rows = COUNTS[: 160 * channels].reshape(-1, channels, 2)
    data, captures, start = b"", [], 0
    for length, header in runs:
        data += b"\xff" * header + rows[start : start + length].tobytes()
        captures.append({"sample_start": start, "header_bytes": header})
        start += length
    fields = {"datatype": "ci16_le", "num_channels": channels, "trailing_bytes": 3}
    path = sigmf_pair(tmp_path_factory.mktemp("pair"), data + b"end", captures, **fields)
    recording = open_recording(path, channel=channels)
    chunks = [recording.read(at, chunk) for at in range(0, start, chunk)]
    expected = rows[:start, -1] @ [1, 1j] / 32768
    assert np.array_equal(np.concatenate(chunks), expected)
    assert np.array_equal(recording.read(), expected)


def test_retunes_and_gaps_start_captures(tmp_path):
    segments = [(0, 1e8, 0), (100, 1e8, 100), (200, 1e8, 250), (300, 2e8, 350), (900, 3e8, 950)]
    captures = [
        {"sample_start": 1000 + start, "frequency": hz, "global_index": index}
        for start, hz, index in segments
    ]
    path = sigmf_pair(tmp_path, IQ.tobytes(), captures, offset=1000)
    assert open_recording(path).captures == (Capture(0, 1e8), Capture(200, 1e8), Capture(300, 2e8))
    with pytest.raises(InputError, match="retuned"):
        open_recording(path, center_frequency_hz=1e8)


def test_a_required_extension_is_named(tmp_path):
    listed = [{"name": "antenna", "optional": True}, {"name": "packed", "optional": False}]
    (note,) = open_recording(sigmf_pair(tmp_path, IQ.tobytes(), extensions=listed)).notes
    assert "'packed'" in note


def test_a_sigmf_archive_is_read_in_place(tmp_path):
    sigmf.fromfile(write_sigmf(tmp_path / "a", [IQ], sample_rate_hz=1e6)).archive(tmp_path / "b")
    assert_close(open_recording(tmp_path / "b.sigmf").read(), IQ)


def test_the_files_of_a_recording(tmp_path):
    meta = sigmf_pair(tmp_path, b"", dataset="other.dat")
    other = saved(tmp_path / "other.dat", IQ.tobytes())
    spike = [saved(tmp_path / "s.xml", spike_bytes()), saved(tmp_path / "s.iq", b"1234")]
    assert_close(open_recording(meta).read(), IQ)
    assert recording_files(meta) == [meta, other]
    assert recording_files(spike[1]) == recording_files(spike[0]) == spike
    names = [
        "a.sigmf-meta",
        "a.sigmf-data",
        "s.iq",
        "s.xml",
        "F.CSV",
        "f.iq.tar",
        "f.png",
        "._f.wav",
    ]
    counted = [name for name in names if is_recording(tmp_path / name)]
    assert counted == ["a.sigmf-meta", "s.iq", "F.CSV", "f.iq.tar"]


@pytest.mark.parametrize(
    ("name", "datatype", "data", "expected"),
    [
        ("a.cu8", None, bytes([0, 192]), -1 + 0.5j),
        ("a.CS8", None, bytes([128, 64]), -1 + 0.5j),
        ("a.cs16", None, struct.pack("<2h", -32768, 16384), -1 + 0.5j),
        ("a.cfile", None, struct.pack("<2f", 1e-9, -2), np.complex64(1e-9 - 2j)),
        ("a.bin", "ri16_be", b"\x40\x00", 0.5),
        ("a.iq", "sc16", struct.pack("<2h", -32768, 16384), -1 + 0.5j),
        ("lone.sigmf-data", "cs8", bytes([128, 64]), -1 + 0.5j),
    ],
)
def test_raw_samples(tmp_path, name, datatype, data, expected):
    recording = open_recording(saved(tmp_path / name, data), sample_rate_hz=1, datatype=datatype)
    assert recording.read().tolist() == [expected]


def test_gqrx_names_and_overruling_them(tmp_path):
    path = saved(tmp_path / "gqrx_20240102_030405_2400000000_1800000_fc.raw", IQ.tobytes()[:-3])
    recording = open_recording(path)
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (1.8e6, 2.4e9)
    assert_close(recording.read(), IQ[:-1])
    assert "cut" in recording.notes[0]
    overruled = open_recording(path, sample_rate_hz=2e6)
    assert overruled.sample_rate_hz == 2e6
    assert "1800000 Hz" in overruled.notes[1]


@pytest.mark.parametrize("bits", [16, 24])
def test_sdriq(tmp_path, bits):
    recording = open_recording(saved(tmp_path / "a.sdriq", sdriq_bytes(bits)))
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (2.4e6, 5e9)
    assert recording.full_scale == pytest.approx(1, abs=1e-4)
    assert_close(recording.read(), IQ, 3e-5)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_agrees_with_libsndfile(tmp_path, container, subtype):
    path = saved(tmp_path / "SDRSharp_20240102_427975000Hz_IQ.wav", wav_bytes(container, subtype))
    expected = soundfile.read(path)[0]
    recording = open_recording(path)
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (2.4e6, 427975000)
    assert ["I and Q" in note for note in recording.notes] == [True]
    assert_close(recording.read(), expected @ [1, 1j])
    assert_close(open_recording(path, channel=2).read(), expected[:, 1])


@pytest.mark.parametrize(
    ("length", "tail", "note"),
    [
        (0, b"", "size"),
        (400, b"", "size"),
        (4000, b"", "cut"),
        (2000, b"LIST\4\0\0\0abcd", "I and"),
    ],
)
def test_wav_lengths(tmp_path, length, tail, note):
    data = wav_bytes()
    data = data[:40] + struct.pack("<I", length) + data[44:] + tail
    recording = open_recording(saved(tmp_path / "baseband_100000Hz_10-11-12.wav", data))
    assert (recording.samples, recording.center_frequency_hz) == (500, 1e5)
    assert note in recording.notes[-1]


def test_iq_tar_scales_counts_to_volts(tmp_path):
    user = "<RohdeSchwarz><Any><CenterFrequency>13e9</CenterFrequency></Any></RohdeSchwarz>"
    fields = {"DataType": "int16", "ScalingFactor": 1e-4, "NumberOfChannels": 2, "UserData": user}
    path = saved(tmp_path / "a.iq.tar", iq_tar_bytes(COUNTS.tobytes(), **fields))
    recording = open_recording(path, channel=2)
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (32e6, 13e9)
    assert (recording.unit, recording.full_scale) == ("V", pytest.approx(3.2767))
    assert_close(recording.read(), COUNTS[1::2] @ [1e-4, 1e-4j])


def test_polar_iq_tar_scales_only_the_magnitude(tmp_path):
    data = np.stack([abs(IQ), np.angle(IQ)], 1).tobytes()
    path = saved(tmp_path / "a.iq.tar", iq_tar_bytes(data, Format="polar", ScalingFactor=2))
    assert_close(open_recording(path).read(), 2 * IQ)


def test_a_cut_archive_is_read_up_to_the_cut(tmp_path):
    data = iq_tar_bytes(IQ.tobytes(), Samples=500)[: 3 * 512 + 803]
    recording = open_recording(saved(tmp_path / "a.iq.tar", data))
    assert_close(recording.read(), IQ[:100])
    assert "100 of 500" in recording.notes[0]


def test_signal_hound(tmp_path):
    for path in (
        saved(tmp_path / "a.xml", spike_bytes()),
        saved(tmp_path / "a.iq", COUNTS.tobytes()),
    ):
        recording = open_recording(path)
        assert (recording.sample_rate_hz, recording.center_frequency_hz) == (40e6, 5.8e9)
        assert_close(recording.read(), IQ / 4, 1e-5)


@pytest.mark.parametrize("dtype", ["<c8", ">c16", "f2", "u1", "i8"])
@pytest.mark.parametrize("arrange", [np.asarray, np.asfortranarray, lambda array: array.T.copy()])
def test_npy_channels_lie_along_the_shorter_side(tmp_path, dtype, arrange):
    array = np.arange(240).reshape(80, 3).astype(dtype)
    np.save(tmp_path / "a.npy", arrange(array))
    recording = open_recording(tmp_path / "a.npy", sample_rate_hz=1, channel="2")
    assert (recording.channels, recording.is_complex) == (3, "c" in dtype)
    assert_close(recording.read(), array[:, 1])


@pytest.mark.parametrize("level", ["4", "5", "7", "7.3"])
def test_mat_vectors(tmp_path, level):
    path = save_mat(tmp_path / "a.mat", level, iq=IQ, pairs=PAIRS, gains=[1.0, 2], Fs=2e7, fc=3e9)
    recording = open_recording(path, channel="iq")
    assert (recording.sample_rate_hz, recording.center_frequency_hz) == (2e7, 3e9)
    assert recording.channel_names == ("iq", "pairs(1)", "pairs(2)")
    assert_close(recording.read(7, 100), IQ[7:107])
    assert_close(open_recording(path, channel=3).read(), IQ.imag)
    timed = save_mat(tmp_path / "b.mat", level, t=np.arange(500) * 4e-9, v=IQ.real)
    assert (open_recording(timed).sample_rate_hz, open_recording(timed).channels) == (2.5e8, 1)


@pytest.mark.parametrize("level", ["4", "7", "7.3"])
def test_rohde_schwarz_mat_channels_have_their_own_rates(tmp_path, level):
    first = {"Ch1_Data": PAIRS[:9], "Ch1_Clock_Hz": 1.1, "Ch1_ChannelName": "Near"}
    second = {"Ch2_Data": PAIRS, "Ch2_Clock_Hz": 2.2, "Ch2_ChannelName": "Far"}
    path = save_mat(tmp_path / "a.mat", level, **first, **second, Format="complex")
    recording = open_recording(path, channel="far")
    assert (open_recording(path).sample_rate_hz, recording.sample_rate_hz) == (1.1, 2.2)
    assert_close(recording.read(), IQ)


def test_mat_structs_carry_their_own_interval(tmp_path):
    channels = {f"Channel_{n}": {"Data": COUNTS[:, n - 1], "XInc": n * 1e-9} for n in (1, 2)}
    recording = open_recording(save_mat(tmp_path / "a.mat", "7", **channels), channel=2)
    assert recording.sample_rate_hz == 5e8
    assert_close(recording.read(), COUNTS[:, 1])


def test_a_long_file_is_read_by_seeking_from_many_threads(tmp_path):
    with (tmp_path / "a.cs16").open("wb") as file:
        file.seek(4 << 31)
        file.write(np.tile(COUNTS, (1000, 1)).tobytes())
    tracemalloc.start()
    recording = open_recording(tmp_path / "a.cs16", sample_rate_hz=5e7)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: recording.read((1 << 31) + at, 10), range(0, 500, 10)))
    whole = recording.read(1 << 31)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert_close(np.concatenate(parts), IQ, 3e-5)
    assert_close(whole, np.tile(IQ, 1000), 3e-5)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.cf32", b"", "empty"),
        ("a.cf32", b"123", "no samples"),
        ("a.cf32", bytes(8), "does not state its sample rate. Pass --sample-rate"),
        ("a.iq", bytes(8), "--datatype: cu8 for RTL-SDR; cs8 for HackRF"),
        ("a.xyz", bytes(8), "--datatype"),
        ("a.sigmf.gz", bytes(8), "Unpack"),
        ("a.sigmf-data", bytes(8), "a.sigmf-meta, is missing"),
        ("a.sigmf-meta", meta_bytes(), "a.sigmf-data, are missing"),
        ("a.sigmf-meta", meta_bytes(metadata_only=True), "without samples"),
        ("a.iq.tar", iq_tar_bytes(bytes(8), Format="polar", DataType="int16"), "not part of"),
        ("a.sigmf-meta", b"{", "not valid JSON"),
        ("a.sigmf-meta", b"[" * 100_000, "not valid JSON"),
        ("a.sigmf-meta", b" " * (17 << 20), "limit of 16 MiB"),
        ("a.sigmf-meta", meta_bytes(dataset="../a.cf32"), "bare name"),
        ("a.sigmf", tar_bytes({"a.sigmf-meta": meta_bytes(), "a.sigmf-data": "b"}), "missing"),
        ("a.sigmf", tar_bytes({str(n): b"" for n in range(1001)}), "1000 members"),
        ("a.sigmf", tar_bytes({"x" * (17 << 20): b""}), "limit of 16 MiB"),
        ("a.iq.tar", iq_tar_bytes(bytes(8), DataFilename="../d"), "lacks the samples"),
        ("a.iq.tar", iq_tar_bytes(bytes(8), NumberOfChannels=10**9), "1 to 256"),
        ("a.iq.tar", iq_tar_bytes(bytes(8), Clock="fast"), "Clock is 'fast'.*--sample-rate"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "document type"),
        ("a.xml", b"<a>" * 200_001, "200000 tags"),
        ("a.sdriq", bytes(64), "damaged.*--datatype"),
        ("a.wav", wav_bytes(subtype="ULAW"), "PCM or float"),
        ("a.npy", b"text", "not a .npy"),
        ("a.mat", b"text" * 50, "not a binary MAT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message) as caught:
        open_recording(saved(tmp_path / name, data))
    assert caught.value.path == str(tmp_path / name)


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="plain numbers"):
        open_recording(tmp_path / "a.npy", sample_rate_hz=1)


def test_hdf5_does_not_lead_to_other_files(tmp_path):
    other = save_mat(tmp_path / "other.mat", "7.3", x=IQ.real)
    path = save_mat(tmp_path / "a.mat", "7.3", Fs=1.0)
    with h5py.File(path, "r+") as file:
        file["linked"] = h5py.ExternalLink(other, "x")
        file.create_dataset("stored", (1, 100), "u1", external=[(other, 0, 100)])
    with pytest.raises(InputError, match="no numeric vector"):
        open_recording(path)


def test_a_file_that_shrinks_is_an_input_error(tmp_path):
    recording = open_recording(saved(tmp_path / "a.cf32", IQ.tobytes()), sample_rate_hz=1)
    saved(tmp_path / "a.cf32", bytes(8))
    with pytest.raises(InputError, match="shorter"):
        recording.read()


def sound_files(folder):
    np.save(folder / "a.npy", PAIRS[:20])
    saved(folder / "a.iq", COUNTS.tobytes())
    captures = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 9, "header_bytes": 4}]
    rows = "".join(f"{n}e-9,{n % 3}.5,-1\n" for n in range(12))
    return [
        sigmf_pair(folder, IQ.tobytes(), captures, num_channels=2),
        saved(
            folder / "a.sigmf",
            tar_bytes({"a.sigmf-meta": meta_bytes(), "a.sigmf-data": b"12345678"})[:2048],
        ),
        saved(folder / "a.iq.tar", iq_tar_bytes(IQ[:9].tobytes(), Samples=9)[:2048]),
        saved(folder / "a.xml", spike_bytes()),
        saved(folder / "a.sdriq", sdriq_bytes(24)[:64]),
        saved(folder / "a.wav", wav_bytes("RF64", "PCM_24", PAIRS[:5])),
        saved(folder / "a.csv", 'Sample Interval,1e-9\n"Time (s)",CH1,CH2\n' + rows),
        folder / "a.npy",
        save_mat(folder / "4.mat", "4", x=IQ[:4], t=np.arange(4.0)),
        save_mat(folder / "5.mat", "5", s={"x": IQ[:4], "dt": 1.0}, name="text"),
        save_mat(folder / "7.mat", "7", x=IQ[:4], fs=1.0),
    ]


def test_every_mutation_gives_a_recording_or_our_own_error(tmp_path, mutate):
    rng = np.random.default_rng(1)
    opened = 0
    for path in sound_files(tmp_path):
        sound = path.read_bytes()
        for _ in range(50):
            rate_hz = 1.0 if rng.random() < 0.5 else None
            try:
                recording = open_recording(saved(path, mutate(sound, rng)), sample_rate_hz=rate_hz)
                assert len(recording.read()) == recording.samples > 0
                opened += 1
            except InputError:
                pass
    assert 50 < opened < 500


@pytest.mark.parametrize("text", ["20e6", "20M", "20MHz", "20 MS/s", "0.02GHz", "20000k", "2e1m"])
def test_frequencies_as_people_type_them(text):
    assert parse_hertz(text) == 20_000_000


def test_info_command(tmp_path):
    path = saved(tmp_path / "a.cs16", COUNTS.tobytes())

    def info(*options):
        program = "from rasterleak.cli.main import main; main()"
        command = [sys.executable, "-c", program, "info", path, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    facts = json.loads(info("--json", "--sample-rate", "20M", "--center-frequency=742.5M").stdout)
    keys = ["sample_rate_hz", "center_frequency_hz", "samples", "channels", "is_complex"]
    assert [facts[key] for key in keys] == [20e6, 742.5e6, 500, 1, True]
    assert "20 MS/s" in info("--sample-rate", "20e6").stdout
    refused = info()
    assert refused.returncode == 2
    assert refused.stderr.startswith(f"rasterleak: {path}: the file does not state its sample rate")
