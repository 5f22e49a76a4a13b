"""JCAMP-DX by its specification, in simulated files."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from unfool import InputError
from unfool.io import read_measurements
from unfool.io.formats import jcamp
from unfool.io.options import Options

FILES = Path(__file__).parents[1] / "fixtures" / "specified"
EVEN = "##FIRSTX=1\n##LASTX=4\n##NPOINTS=4\n##XYDATA=(X++(Y..Y))\n"
PEAKS = "##PEAK TABLE=(XYW..XYW)\n3,30,1 1,10,1\n"
NTUPLES = (
    "##NTUPLES=NMR SPECTRUM\n##SYMBOL=X, R, I, N\n##VAR_DIM=4, 4, 4, 2\n##UNITS=HZ, A, A,\n##FIRST=1, 0, 0, 1\n"
    "##LAST=4, 0, 0, 2\n##FACTOR=1, 0.5, 9, 1\n##PAGE=N=1\n##DATA TABLE=(X++(R..R)), XYDATA\n1BKU\n"
    "##PAGE=N=2\n##DATA TABLE=(X++(I..I)), XYDATA\n1IV\n##END NTUPLES=NMR SPECTRUM\n"
)


def block(text):
    return f"##TITLE=t\n{text}\n##END=\n"


def read(write, text):
    found = jcamp.read(write("s.jdx", block(text)), Options())
    return list(map(float, found.channels)), found.values.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("label_spelling", [0.1, 0.2, 0.3, 0.4]),
        ("last_check", [10, 11, 12, 13]),
        ("repeated_x", [1, 2, 4]),
        ("missing", [1, np.nan, 3, 4]),
    ],
)
def test_simulated_faults(name, values):
    np.testing.assert_allclose(read_measurements(FILES / f"jcamp_{name}.jdx").X, [values])


@pytest.mark.parametrize(
    "text",
    [
        "## first x = 1 $$ a\n##=b\n##Last-X=\n4\n##N/POINTS=4\n##$YFACTOR=9\n##xy_data= (x++(y..y))\n$$ c\n1 1 2 3 4",
        EVEN + "1 1E0 .2e+1\n3,30E-1,4.",
        EVEN + "1AJ\n3CJ",
        EVEN + "1AJ\n2BJT\n4D\n##PEAK TABLE=(XY..XY)\n4,4",
        "##YFACTOR=0,1\n" + EVEN + "1,0 10,0 20,0 30,0 40,0",
        "##XFACTOR=0.1\n##YFACTOR=2\n##XYPOINTS=(XY..XY)\n10, 0.5; 20, 1\n30,1 30,2 40,2",
        "##XYDATA=(XY..XY)\n1 1\n2 2\n3 3\n4 4",
        "##PEAKTABLE=(XYM..XYM)\n4,4,S 2,2,D\n3,3,T; 1,1,M",
        "##DATA TYPE=LINK\n##YFACTOR=9\n" + block("##JCAMP-CS=3.7") + block(EVEN + "1ABCD") + block(PEAKS),
        NTUPLES,
    ],
)
def test_one_spectrum_in_many_forms(write, text):
    assert read(write, text) == ([1, 2, 3, 4], [1, 2, 3, 4])


def test_e_is_an_exponent_or_a_compressed_five(write):
    assert read(write, EVEN + "1E1E2\n3e3\n4E4")[1] == [51, 52, -53, 54]


def test_an_uneven_axis_of_one_point_a_line_is_kept(write):
    assert read(write, EVEN.replace("X=4", "X=400") + "1 1\n2 2\n3 3\n400 4")[0][:3] == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (EVEN + "1AJ\n2CJT", "line 7 fails the check"),
        (EVEN + "1 1 2 x 4", "line 6 holds something that is no number"),
        (EVEN + "1AS99999999999", "too many values"),
        (EVEN.replace("4", "12") + "1ABC\n10ABC\n7ABC\n10ABC", "line 7 is not at its place"),
        (EVEN.replace("##LASTX=4", "") + "1ABCD", "##LASTX is missing"),
        ("##NPOINTS=3\n##XYPOINTS=(XY..XY)\n1,1 2,2", "4 numbers for 3 points"),
        (block(EVEN + "1ABCD") * 2, "holds 2 spectra. Export one a file"),
        ("##DATA TYPE=NMR FID\n" + NTUPLES, "holds no spectrum"),
    ],
)
def test_refusals_name_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write, text)


def test_units_agree_however_they_are_spelled(write):
    for name, unit in (("a", "1/CM"), ("b", "cm-1"), ("c", "NANOMETERS")):
        write(f"{name}.jdx", block(f"##X_UNITS={unit}\n##YUNITS=ABSORBANCE\n{EVEN}1ABCD"))
    assert len(read_measurements(write("m.csv", "file\na.jdx\nb.jdx\n"))) == 2
    with pytest.raises(InputError, match="nanometers"):
        read_measurements(write("m.csv", "file\na.jdx\nc.jdx\n"))


def compressed(y, width):
    """DIFDUP, with its checks."""

    def letter(n, positive, negative):
        return (negative if n < 0 else positive)[int(str(abs(n))[0])] + str(abs(n))[1:]

    for first in [*range(0, len(y) - 1, width), len(y) - 1]:
        line = f"{first}{letter(y[first], '@ABCDEFGHI', ' abcdefghi')}"
        for step, run in groupby(np.diff(y[first : first + width + 1])):
            line += letter(step, "%JKLMNOPQR", " jklmnopqr")
            line += letter(n, " STUVWXYZs", "") if (n := len(list(run))) > 1 else ""
        yield line


def test_what_is_compressed_comes_back(write):
    rng = np.random.default_rng(0)
    for _ in range(50):
        y = np.cumsum(np.repeat(rng.integers(-3, 4, 8) ** 3, rng.integers(1, 13, 8)))
        header = f"##FIRSTX=0\n##LASTX={len(y) - 1}\n##NPOINTS={len(y)}\n##XYDATA=(X++(Y..Y))\n"
        assert read(write, header + "\n".join(compressed(y, rng.integers(1, 30))))[1] == y.tolist()


def test_public_spectra_begin_and_peak_as_their_labels_say(public_data):
    for name, first, most in (("dupdec1", 82.25, 87.1), ("jtpolys", 0.98163350, 1.02281607)):
        [y] = read_measurements(public_data / f"formats/jcamp/{name}.jdx").X
        assert (y[0], y.max()) == pytest.approx((first, most))


@pytest.mark.filterwarnings("error")
def test_edited_files_are_read_or_refused(write):
    rng = np.random.default_rng(0)
    pieces = ["", *"\n ,?-.0AJTE(", "##", "1e999", "9" * 400, "##END=\n"]
    for seed in (NTUPLES, PEAKS, EVEN + "1AJ\n2BJT\n4D") * 150:
        text = list(seed)
        for at in rng.integers(len(text), size=2):
            text[at] = pieces[rng.integers(len(pieces))]
        try:
            x, y = read(write, "".join(text))
        except InputError:
            continue
        assert len(x) == len(y) > 1
        assert not np.isinf([x, y]).any()
