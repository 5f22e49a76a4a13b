"""ARFF and .ts by their specifications, in simulated files."""

import numpy as np
import pytest
import scipy.io.arff

import unfool
from unfool import InputError

ARFF = (
    "@RELATION r\n@ATTRIBUTE subject STRING % who\n@Attribute\t'it\\'s 5%'\tNUMERIC\n@attribute b real\n"
    "@attribute Class {no, 'y, %s'} % last\n@DATA % here\n"
)
NAN = np.nan


@pytest.mark.parametrize(
    "lines",
    [
        "#1,0,2,no\nb,?,0,'y, %s'",
        "'#1' 0 2 no % it's, so\nb\t?\t0\t\"y, \\%s\"",
        "'\\u00231', 0, 2, no, {2.5}\nb,?,0,'y, %s',{1} % weights",
        "{0 #1, 2 2}\n{0 b,1 ?, 3 'y, %s'}, {3}",
    ],
)
def test_one_arff_table_in_many_forms(write, lines):
    data = unfool.read(write("t.arff", ARFF + lines))
    np.testing.assert_array_equal(data.X, [[0, 2], [NAN, 0]])
    assert (data.columns, list(data.subjects), list(data.labels)) == (("it's 5%", "b"), ["#1", "b"], ["no", "y, %s"])


def relational(inner, *bags):
    header = "".join(f"@attribute {name} numeric\n" for name in inner)
    rows = "".join(f'"{bag}",{label}\n' for bag, label in zip(bags, "ab", strict=True))
    return f"@relation r\n@attribute bag relational\n{header}@end bag\n@attribute c {{a,b}}\n@data\n{rows}"


def test_a_bag_of_instants_has_its_attributes_as_channels(write):
    path = write("t.arff", relational("xy", r"1,2\n3,?\n5,6", r"7,8\n9,10"))
    for ours, theirs in zip(unfool.read(path).X, scipy.io.arff.loadarff(path)[0]["bag"], strict=True):
        np.testing.assert_array_equal(ours, [theirs["x"], theirs["y"]])


def test_a_bag_of_the_archives_has_its_lines_as_channels(write):
    data = unfool.read(write("t.arff", relational(["t0", "t1"], *[r"1,2\n3,4\n5,6"] * 2)))
    assert data.X[0].tolist() == [[1, 2], [3, 4], [5, 6]]


def test_ts_with_a_numeric_target(write):
    lines = "".join(f"{i},2,3:{i * 1.37:.2f}\n" for i in range(30))
    data = unfool.read(write("t.ts", "@targetLabel TRUE\n@DATA\n" + lines))
    np.testing.assert_allclose(data.labels, np.arange(30) * 1.37)


def test_ts_channels_may_differ_in_length_unless_the_header_says_not(write):
    content = "@equalLength false\n@classLabel true A b\n@data\n1,NaN,3:4:A\n1,?,2::b\n"
    np.testing.assert_array_equal(unfool.read(write("t.ts", content)).X[0], [[1, NAN, 3], [4, NAN, NAN]])
    with pytest.raises(InputError, match="line 4 has channels of different lengths"):
        unfool.read(write("t.ts", content.replace("false", "true")))


@pytest.mark.parametrize("stamp", ["{}", "2007-01-01 00:0{}:00", "0 days 00:00:0{}"])
def test_ts_samples_keep_their_place_in_time(write, stamp):
    line = ":".join(",".join(f"({stamp.format(t)},{t})" for t in times) for times in ((1, 3, 2, 6), (2, 3, 4)))
    data = unfool.read(write("t.ts", f"@timeStamps true\n@classLabel true a b\n@data\n{line}:a\n{line}:b\n"))
    np.testing.assert_array_equal(data.X[0], [[1, 2, 3, NAN, NAN, 6], [NAN, 2, 3, 4, NAN, NAN]])


@pytest.mark.parametrize(
    "text",
    [
        "  1.0000000e+00  5.0e-01  1.5e+00  2.0e+00\n  2.0000000e+00  1.0e+00  2.0e+00  3.0e+00\n",
        "1,.5,1.5,2\n2,1,2,3\n",
    ],
)
def test_ucr_tables_of_the_older_archives(write, text):
    data = unfool.read(write("Toy_TEST.txt", text))
    assert (data.X[0].tolist(), list(map(float, data.labels))) == ([[0.5, 1.5, 2]], [1, 2])
