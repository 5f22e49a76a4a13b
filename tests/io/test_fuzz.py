"""Whatever is done to a file, it is read or refused: the parsers that are our own never crash."""

import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unfool import InputError
from unfool.io import survey

BEATS = "".join(f"{i}.5,0.{80 + i % 7}\n" for i in range(12))
SEEDS = {
    "table.csv": 'Title\nsubject,x,site,label\nA,1.5,"u, v",a\nA,2,w,b\nB,NA,w,a\nB,-3e2,w,b\n',
    "bare.data": "1;0,5;a\n2;1,25;b\n3;2;a\n4;7,5;b\n",
    "signal.csv": "time,x\n" + BEATS,
    "stamps.csv": "time,rr\n" + "".join(f"10:00:{i:02d}.5,{990 + i}\n" for i in range(12)),
    "IBI.csv": "1644227574.0, IBI\n" + BEATS,
    "beats.txt": "# RR\n812\n790,5\n805\n",
    "manifest.csv": "file,subject,label,start_s,end_s\nother.csv,A,a,0,4\nother.csv,A,b,4,9\n",
    "Toy_TRAIN.tsv": "1\t0.5\t2\tNaN\n2\t1\t2\t3\n",
    "series.ts": "@timeStamps false\n@classLabel true a b\n@data\n1,2,?:3,4,5:a\n1,2:3,4:b\n",
    "series.arff": "@attribute s relational\n@attribute t numeric\n@end s\n"
    "@attribute c {a,b}\n@data\n'1,2\\n3,?',a\n'1,2\\n3,4',b\n",
    "stamped.ts": "@timeStamps true\n@classLabel true a b\n@data\n(0,1),(1,2),(3,?):(1,4):a\n(0,1),(1,2):(0,3):b\n",
    "sparse.arff": "@attribute 'x y' real\n@attribute c {a,'b'}\n@data\n{0 2, 1 'b'}, {2} % c\n3 a\n",
    "polar.hrm": "[Params]\nInterval=238\n[HRData]\n904\n913\n",
    "spectrum.jdx": "##TITLE=t\n##FIRSTX=1\n##LASTX=8\n##NPOINTS=8\n"
    "##XYDATA=(X++(Y..Y))\n1A0J0T%T\n5C0l5%J2\n8G\n##END=\n",
}
PIECES = [
    "",
    *",;\t\n\r\"' :#-.0?{é\\",
    "\n\n",
    "nan",
    "inf",
    "1e999",
    "1e308",
    "-5",
    "9" * 30,
    "label",
    "file",
    "@data",
    "\x1f",
    "\u00a0",
]
OPTIONS = [
    {},
    *({"kind": kind, "rate": 2} for kind in ("table", "spectra", "signal", "rr", "peaks")),
    {"label": -1},
    {"window": 2},
]


def edited(text, edits):
    tokens = re.findall(r"[\w.]+|\W", text)
    for position, length, piece in edits:
        tokens[(start := position % (len(tokens) + 1)) : start + length] = [piece]
    return "".join(tokens)


def read_or_refuse(folder, name, text, options):
    (folder / "other.csv").write_text(SEEDS["IBI.csv"])
    (folder / name).write_bytes(text.encode())
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            data = survey(folder / name, **options).data
    except InputError as error:
        # `parsing` passes on what goes wrong inside it, which must not be a slip of ours.
        assert " is damaged" not in str(error)
    else:
        assert len(data) == len(data.meta) == len(data.labels) > 0


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("Toy_TRAIN.tsv", "1\t0.5\t\r", {"kind": "peaks", "rate": 2}),
        ("manifest.csv", "file,subject,label,start_s,end_s\nother.csv,A,a,0,1e308\n", {"kind": "signal", "rate": 2}),
        ("beats.txt", "0.8\n0.9\n1e308\n", {"kind": "rr"}),
        ("beats.txt", "812\n790\n805\n" + "9" * 25, {"window": 2, "kind": "rr"}),
    ],
)
def test_what_fuzzing_found(tmp_path, name, text, options):
    read_or_refuse(tmp_path, name, text, options)


@pytest.mark.parametrize("name", SEEDS)
@given(
    edits=st.lists(st.tuples(st.integers(0, 99), st.sampled_from([0, 1, 2, 99]), st.sampled_from(PIECES)), max_size=4),
    options=st.sampled_from(OPTIONS),
)
def test_edited_files(tmp_path_factory, name, edits, options):
    read_or_refuse(tmp_path_factory.mktemp("fuzz"), name, edited(SEEDS[name], edits), options)
