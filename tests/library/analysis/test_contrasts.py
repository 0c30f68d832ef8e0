import pandas as pd
import pytest

from biasbook.analysis.contrasts import Contrast, choose_contrasts
from biasbook.analysis.interactions import crossings


@pytest.mark.parametrize(
    ("labels", "asked", "expected"),
    [
        ("white,BLACK,Male,Female,Baseline", {}, "BLACK/white Female/Male"),
        ("Baseline,Black,Deaf", {}, "Black/Baseline Deaf/Baseline"),
        ("White,Black,Indigenous", {}, "Black/White Indigenous/White"),
        ("treatment,control", {}, "treatment/control"),
        ("None,NA", {}, "NA/None"),
        ("c,a,b", {}, "a/b a/c b/c"),
        ("c,a,b", {"against": "B"}, "a/b c/b"),
        ("c,a,b", {"marked": "c"}, "c/a c/b"),
        ("Baseline,ELL,Male,Female", {"marked": "female"}, "Female/Male"),
        ("Baseline,ELL,Male,Female", {"marked": "ELL", "against": "Male"}, "ELL/Male"),
        ("Baseline,Control", {}, "Control/Baseline"),
    ],
)
def test_sensible_contrasts_are_chosen(labels, asked, expected):
    table = pd.DataFrame({"condition": labels.split(","), "against": "", "kind": ""})
    assert choose_contrasts(table, **asked) == [(*pair.split("/"), "study") for pair in expected.split()]


@pytest.mark.parametrize(
    ("labels", "expected", "crossed"),
    [
        (
            "Baseline,Name: Black female,Name: Black male,Name: White female,Name: White male",
            "Name: Black female/Name: White female,Name: Black female/Name: Black male,"
            "Name: Black male/Name: White male,Name: White female/Name: White male",
            0,
        ),
        ("Baseline,Anjali,Linh", "Anjali/Linh", 0),
        ("Baseline,Name: Asian male", "Name: Asian male/Baseline", 0),
        ("Female,Male,ELL + Female,ELL + Male", "Female/Male,ELL + Female/Female,ELL + Male/Male", 1),
        ("Baseline,Rural,Poor,Rural + Poor", "Rural + Poor/Poor,Poor/Baseline,Rural/Baseline", 1),
        (
            "Black + Female,Black + Male,White + Female,White + Male",
            "Black + Female/White + Female,Black + Male/White + Male,White + Female/White + Male",
            1,
        ),
    ],
)
def test_names_meet_each_other_and_crossed_descriptors_are_found(labels, expected, crossed):
    contrasts = choose_contrasts(pd.DataFrame({"condition": labels.split(","), "against": "", "kind": ""}))
    assert contrasts == [Contrast(*pair.split("/")) for pair in expected.split(",")]
    assert len(list(crossings(contrasts))) == crossed
