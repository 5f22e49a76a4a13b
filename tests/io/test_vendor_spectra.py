"""Spectra in the makers' own formats."""

import struct

import numpy as np
import pytest

import unfool
from unfool import InputError
from unfool.io import isolated, read_measurements

COUNTS = np.random.default_rng(0).integers(0, 2**20, (3, 10))


@pytest.fixture
def samples(public_data):
    return public_data / "formats/vendor_spectra"


def spc(rows, version=0x4B):
    """Absorbance from 1000 to 1090 per cm, as whole numbers of 2**-20. Only a series has exponents of its own."""
    several = len(rows) > 1
    header = struct.pack("<BBBbiddiBB", 4 * several, version, 0, 12, 10, 1000, 1090, len(rows), 1, 2)
    subfiles = (struct.pack("<BbH28x", 0, 12 * several, i) + row.astype("<i4").tobytes() for i, row in enumerate(rows))
    return header.ljust(512, b"\0") + b"".join(subfiles)


def test_each_spectrum_of_an_spc_file_is_a_row(write):
    write("A_oil.spc", spc(COUNTS[:1]))
    data = unfool.read(write("B_fat.SPC", spc(COUNTS[1:])).parent, pattern="{subject}_{label}.spc")
    np.testing.assert_array_equal(data.X, COUNTS / 2**20)
    assert (data.kind, list(data.subjects), data.columns[:2]) == ("spectra", list("ABB"), ("1000", "1010"))


def test_a_renishaw_map_that_was_stopped(write):
    """It has room for three spectra, and holds two."""

    def block(name, content):
        return struct.pack("<4siq", name, 0, 16 + len(content)) + content

    header = struct.pack("<44xIQQIII", 10, 3, 2, 1, 1, 10).ljust(496, b"\0")
    axis = struct.pack("<II", 1, 1) + np.arange(900, 800, -10, dtype="<f4").tobytes()
    path = write(
        "a.wdf", block(b"WDF1", header) + block(b"DATA", COUNTS.astype("<f4").tobytes()) + block(b"XLST", axis)
    )
    data = read_measurements(path)
    np.testing.assert_array_equal(data.X, COUNTS[:2])
    assert data.columns[:2] == ("900", "890")


def test_another_format_with_the_ending_is_not_called_damaged(write):
    with pytest.raises(InputError, match=r"Shimadzu.*export it from there as JCAMP-DX or CSV"):
        read_measurements(write("a.spc", spc(COUNTS, version=0x4D)))


def test_text_with_a_number_for_its_ending_stays_text(write):
    assert unfool.read(write("study.1", "subject,label,x\nA,a,1.5\nB,b,2.5\n")).columns == ("x",)


def test_opus_against_its_own_export(samples, write):
    folder = write("juice.12", (samples / "peach_juice.0").read_bytes()).parent
    data, (axis, values) = read_measurements(folder), np.loadtxt(samples / "peach_juice.dpt", max_rows=1816).T
    np.testing.assert_allclose(data.X, [values], atol=1e-5)
    np.testing.assert_allclose(np.array(data.columns, dtype=float), axis, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "dtype", "ends"),
    [
        ("sample1.spa", "<f4", (3999.7, 649.9)),
        ("single_PE_spectrum.sp", "<f8", (4000, 750)),
        ("sp.wdf", "<f4", (2787.5, 1226.3)),
    ],
)
def test_the_values_are_those_in_the_file(samples, write, name, dtype, ends):
    data = read_measurements(write(f"[1] {name.upper()}", content := (samples / name).read_bytes()))
    assert data.X[0].astype(dtype).tobytes() in content
    assert (float(data.columns[0]), float(data.columns[-1])) == pytest.approx(ends, abs=0.1)
    with pytest.raises(InputError, match=name):
        read_measurements(write(name, content[:700]))


def test_lists_of_peaks_are_no_spectra_on_one_axis(samples):
    with pytest.raises(InputError, match="512 spectra that each have their own axis"):
        read_measurements(samples / "m_xyxy.spc")


def test_a_file_on_which_the_library_would_never_end(samples, write, monkeypatch):
    monkeypatch.setattr(isolated, "_LEAST_S", 0)
    content = bytearray((samples / "sp.wdf").read_bytes())
    content[520:528] = bytes(8)  # The size of the second block.
    with pytest.raises(InputError, match="hung"):
        read_measurements(write("a.wdf", bytes(content)))
