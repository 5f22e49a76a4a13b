"""Files that belong to a recording, and formats that are not read."""

import gzip

import numpy as np
import pytest
from support import run

from unfool import InputError
from unfool.io import input_files, survey
from unfool.io.inputs import companions, without_companions

SIGNAL = "Cz,Pz\n" + "".join(f"{a:.3f},{b:.3f}\n" for a, b in np.random.default_rng(0).normal(size=(600, 2)))
EVENTS = "onset,code\n1,a\n3,b\n"


def test_the_files_that_a_header_names(write):
    write("v/b.bin", "x"), write("v/c.vmrk", "x"), write("v/other.eeg", "x")
    header = write("v/a.vhdr", "[Common Infos]\r\nDataFile=b.bin\r\nMarkerFile=c.vmrk\r\n")
    assert {one.name for one in companions(header)} == {"b.bin", "c.vmrk"}
    write("w/part.hea", "part 1 250\nsamples.dat 16\n"), write("w/samples.dat", "x"), write("w/r.qrs", "x")
    header = write("w/r.hea", "# a comment\nr/1 1 250\npart 100\n")
    assert {one.name for one in companions(header)} == {"part.hea", "samples.dat", "r.qrs"}


@pytest.mark.parametrize(
    ("beats", "kept"), [(False, "a.hea b.hea c.qrs d.csv e_events.csv"), (True, "a.hea b.qrs c.qrs d.csv e_events.csv")]
)
def test_a_folder_has_one_name_for_each_recording(write, beats, kept):
    files = "a.ann a.atr a.hea a.qrs b.hea b.qrs c.ann c.qrs d.csv d_events.csv e_events.csv".split()  # noqa: SIM905
    folder = [write(name, "x") for name in files][-1].parent
    assert without_companions(folder, files, beats) == kept.split()


@pytest.mark.parametrize(
    ("name", "column", "events"),
    [("a_events.csv", "", None), ("a_stim.csv", "", "_stim.csv"), ("e.csv", "events", None), ("e.csv", "cue", "cue")],
)
def test_event_files_are_inputs(write, name, column, events):
    write("a.csv", SIGNAL)
    listed = write(name, EVENTS)
    path = write("m.csv", f"file,subject,{column or 'site'}\na.csv,A,{name}\n")
    assert listed in input_files(path, survey(path, kind="eeg", rate=100, epoch="0:1", events=events).data)


def test_compare_spares_its_scores(write):
    path = write("pairs.csv", scores := "dataset,A,B\n" + "".join(f"d{i},0.{i + 2},0.{i}5\n" for i in range(6)))
    assert "is an input of this command" in run("compare", path, "--out", path.parent, status=2)
    assert path.read_text() == scores


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nwb", b"\x89HDF\r\n\x1a\n\0", "Neurodata Without Borders.*Export it as EDF"),
        ("a.CNT", b"Version 3.0\0", "Neuroscan"),
        ("a.adicht", b"\1\0", "LabChart"),
        ("a.smrx", b"S64\0", "Spike2"),
        ("a.tdms", b"TDSm\0", "TDMS"),
        ("a.wxd", b"\xd0\xcf\0", "Save it as WDF"),
        ("a.mff/signal1.bin", b"\0", "EGI MFF"),
        ("a.tcx", b"<?xml?>", "original FIT file"),
        ("a.dat", b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        ("a.csv", b"PK\3\4\0xl/workbook.xml", "Give it the ending .xlsx"),
        ("a.edf.gz", gzip.compress(b"0"), "Unpack it"),
        ("a.mat", b"# Created by Octave 9", "Octave's own format"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, write, name, content, message):
    write(f"study/{name}", content)
    name = name.partition("/")[0]
    for path in (tmp_path / "study" / name, write("m.csv", f"file,subject,label\nstudy/{name},A,a\n")):
        with pytest.raises(InputError, match=f"{name} .*{message}"):
            survey(path)


def test_a_folder_of_such_files(write):
    with pytest.raises(InputError, match="Spike2"):
        survey(write("study/rat1/a.smr", b"\0").parent.parent)


@pytest.mark.parametrize(("name", "encoding"), [("a.raw", "utf-8"), ("a.eeg", "utf-16"), ("a.json", "utf-8")])
def test_text_under_such_an_ending_is_still_read(write, name, encoding):
    assert survey(write(name, SIGNAL.encode(encoding))).data.columns == ("Cz", "Pz")
