"""Formats that people bring and unfool does not read: what each is, and what to export instead."""

import codecs
import os
from pathlib import Path

from unfool.errors import InputError

_EEG, _SIGNAL = "Export it as EDF or BrainVision", "Export it as EDF, MATLAB or CSV"
_SPECTRUM, _TABLE = "Export it as JCAMP-DX or CSV", "Export it as CSV or Parquet"
_UNPACK, _MEASURE = "Unpack it, and give the file or folder inside", "Give a table of what was measured in it"
# By their endings. Most of those are in use for text as well, so they count only for a file that is none.
_BINARY = {
    ".nwb": ("a Neurodata Without Borders file", _SIGNAL),
    ".mff": ("an EGI MFF recording", _EEG),
    ".egi .raw": ("an EGI recording, or an instrument's raw file", "Export it as EDF, JCAMP-DX or CSV"),
    ".cnt": ("a Neuroscan or ANT Neuro recording", _EEG),
    ".cdt": ("a Curry recording", _EEG),
    ".trc": ("a Micromed recording", _EEG),
    ".e": ("a Nicolet recording", _EEG),
    ".mefd .mef": ("a MEF recording", _EEG),
    ".ds .meg4 .sqd .con": ("a CTF or KIT recording of MEG", "Convert it to FIF"),
    ".eeg": (
        "the samples of a BrainVision recording, or a Nihon Kohden or Neuroscan file",
        "Put its .vhdr file beside it, or export it as EDF",
    ),
    ".fdt": ("the samples of an EEGLAB recording", "Put its .set file beside it"),
    ".snirf .nirs": ("an fNIRS recording", "Export it as FIF or CSV"),
    ".adicht .adidat": ("a LabChart file", "Export it as EDF or text"),
    ".smr .smrx": ("a Spike2 file", "Export it as EDF or spreadsheet text"),
    ".tdms": ("a LabVIEW TDMS file", _TABLE),
    ".abf": ("an Axon file", _SIGNAL),
    ".plx .pl2 .nex .nex5": ("a Plexon or NeuroExplorer file", _SIGNAL),
    ".nev .ncs .ns1 .ns2 .ns3 .ns4 .ns5 .ns6": ("a Blackrock or Neuralynx file", _SIGNAL),
    ".rhd .rhs": ("an Intan recording", _SIGNAL),
    ".poly5": ("a TMSi recording", _SIGNAL),
    ".c3d": ("a C3D file of motion capture", _TABLE),
    ".gt3x .agd .cwa": ("an ActiGraph or Axivity recording", "Export its raw samples as CSV"),
    ".avro": ("an Avro file, such as Empatica's EmbracePlus writes", _TABLE),
    ".scp .dcm": ("an SCP-ECG or DICOM file", "Export its signals as EDF, WFDB or CSV"),
    ".wxd": ("a Renishaw file of WiRE 3 or earlier", "Save it as WDF or SPC in WiRE"),
    ".l6s .l6m .ngs .ngc": ("a Horiba LabSpec file", "Export it as SPC or text"),
    ".wip .wid": ("a WITec project", "Export its spectra as SPC or text"),
    ".srs": ("an OMNIC series", "Save its spectra as SPA or SPG"),
    ".fsm": ("a PerkinElmer image", "Export its spectra as SP or CSV"),
    ".jws": ("a JASCO spectrum", _SPECTRUM),
    ".ispd": ("a Shimadzu spectrum", _SPECTRUM),
    ".asd": ("an ASD spectrum", _SPECTRUM),
    ".spe .sif": ("a Princeton Instruments or Andor file", "Export it as SPC or CSV"),
    ".bsp .dsw .bsw .a2r": ("an Agilent spectrum", _SPECTRUM),
    ".unsb": ("an Unscrambler project", "Export it as MATLAB or CSV"),
    ".opj .opju": ("an Origin project", _TABLE),
    ".h5 .hdf5 .hdf .nc .cdf": ("an HDF5 or NetCDF file", "Save its arrays as .npz, or export it as CSV"),
    ".sav .dta .sas7bdat .xpt .jmp": ("a file of SPSS, Stata, SAS or JMP", _TABLE),
    ".rds .rdata .rda": ("a file of R objects", _TABLE),
    ".pkl .pickle .joblib .pt": ("a pickle, which could run code when loaded", "Save its data as Parquet or .npz"),
    ".feather .arrow": ("an Arrow file", _TABLE),
    ".db .sqlite .mdb .accdb": ("a database", "Export one table as CSV"),
    ".numbers": ("a Numbers workbook", "Export it as Excel or CSV"),
    ".mp3 .m4a .ogg .aac .wma .aif .aiff": ("a sound file", "Convert it to WAV or FLAC"),
    ".png .jpg .jpeg .tif .tiff .bmp .mp4 .avi .mov": ("a picture or a film", _MEASURE),
    ".nii": ("a NIfTI image", _MEASURE),
    ".pdf .doc .docx": ("a document", "Export the data from the program that made it, as CSV"),
    ".zip .7z .rar .tar .tgz .bz2 .xz .zst": ("an archive", _UNPACK),
}
_TEXT = {
    ".vmrk": ("the markers of a BrainVision recording", "Put its .vhdr file beside it"),
    ".tcx .gpx": ("a watch's track, which has no beats", "Export the original FIT file"),
    ".mzml .mzxml": ("a file of mass spectra", "Export them on one axis, as CSV"),
    ".xml": ("an XML file", "Export it as CSV, or a signal as EDF"),
    ".json": ("a JSON file", _TABLE),
}
_KNOWN = {
    ending: (*what, both is _TEXT) for both in (_BINARY, _TEXT) for key, what in both.items() for ending in key.split()
}
_OPENINGS = {b"\x89HDF": ".h5", b"PK\3\4": ".zip", b"SQLite format 3\0": ".db", b"%PDF-": ".pdf", b"TDSm": ".tdms"}


def refuse(path: Path) -> None:
    """Say what a file or a folder is, if it has the ending of a format that is not read."""
    ending = os.path.splitext(path.name.lower().removesuffix(".gz"))[1]
    if ending in _KNOWN and (_has_format(path, ending) if path.is_file() else ending in (".mff", ".mefd", ".ds")):
        raise _named(path, ending)


def by_content(path: Path, content: bytes) -> InputError | None:
    """For a file that is to be read as text, whatever its ending."""
    if content.startswith(b"PK\3\4") and b"xl/workbook" in content:
        return InputError(f"{path} is an Excel workbook, and no text. Give it the ending .xlsx.")
    return next((_named(path, ending) for opening, ending in _OPENINGS.items() if content.startswith(opening)), None)


def _has_format(path: Path, ending: str) -> bool:
    if not os.access(path, os.R_OK) or (path.suffix.lower() == ".gz" and ending not in (".nii", ".tar")):
        return False
    with path.open("rb") as file:
        start = file.read(2**16)
    if _KNOWN[ending][2]:
        return start.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"<", b"{", b"[", b"Brain"))
    return b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _named(path: Path, ending: str) -> InputError:
    what, remedy, _ = _KNOWN[ending]
    return InputError(f"{path} looks like {what}. unfool cannot read it as it is. {remedy}.")
