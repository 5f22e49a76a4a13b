import numpy as np
import pytest
from support import study

import unfool
from unfool.cli.console import time_left
from unfool.evaluation.parallel.course import Course


def test_shares_are_of_what_is_left():
    seen = []
    course = Course(lambda stage, done: seen.append(done))
    with course.share(0.5):
        course("first", 0, 4)
        course("first", 1, 4)
    with course.share(0.8), course.share(0.5):
        course("second", 0, 2)
        course("second", 1, 2)
    assert seen == pytest.approx([0, 0.125, 0.5, 0.5, 0.6, 0.7, 0.9])


@pytest.mark.parametrize("effect", [0, 2])
def test_one_bar_goes_through_a_whole_run_without_falling_or_leaping(effect):
    seen = []
    unfool.evaluate(study(14, 2, effect=effect), repeats=3, progress=Course(lambda *now: seen.append(now)))
    stages, done = zip(*seen, strict=True)
    assert 0 <= np.diff(done).min() <= np.diff(done).max() < 0.25
    assert done[0] == 0 and 0.85 < done[-1] <= 1
    assert 0.1 < done[stages.index("Choosing inside the folds (2 of 3)")] < 0.35


def test_the_time_left_follows_the_pace_so_far():
    assert [time_left(60, done) for done in (0.01, 0.25, 0.75)] == ["", "about 3 minutes left", "about 20 seconds left"]
