"""Studies without images."""

import copy

import numpy as np
import pandas as pd
import pytest

from radstudy.base.errors import InputError
from radstudy.evaluation.holdout import split
from radstudy.study.settings import FeatureTable, Holdout, Patients, Study
from radstudy.study.settings.models import ModelBlock
from tests.study.cohorts import checked, errors, patients

RANDOM = np.random.default_rng(3).normal(size=(24, 30))
LATE = {"late": {"column": "Centre", "values": ["B"]}}
TRIALS = 100
CENTRES = ["A"] * 16 + ["B"] * 8


def features(folder, ids, values=RANDOM, **more):
    frame = pd.DataFrame(values[: len(ids)]).add_prefix("f").assign(ID=list(ids), **more)
    frame.to_csv(folder / "features.csv")
    return {"exported": {"table": "features.csv"}}


def test_columns_are_typed_and_gaps_counted(tmp_path):
    frame = patients(K=["<0.1", "ND", *["3.5"] * 22], Stage=[1, 2, 10] * 8)
    frame.loc[22, "Outcome"], frame.loc[0, "Outcome"] = "", " YES"
    keys = {"clinical": ["k", "Sex", "Stage"], "categories": "Stage", "exclude": {"P24": "motion"}}
    result = checked(tmp_path, frame, keys)
    data = result.require()
    assert (data.ids[-1], data.outcome[:2].tolist(), data.classes) == ("P22", [1, 0], ("no", "yes"))
    assert [(each.patient, each.reason) for each in result.exclusions] == [
        ("P24", "motion"),
        ("P23", "No outcome recorded"),
    ]
    np.testing.assert_equal(data.table["k"][:3], [0.05, np.nan, 3.5])
    assert [column.levels for column in data.table.columns] == [(), ("Female", "Male"), ("1", "2", "10")]
    assert "half the limit" in result.warnings[0]


def test_every_problem_is_listed_at_once(tmp_path):
    frame = patients(K=["3..5", *["3.5"] * 23], Born=["1970-01-02"] * 24, Name=list("abcdefghijklmnopqrstuvwx"))
    frame.loc[3, "Outcome"], frame.loc[5, "ID"] = "maybe", "p1"
    keys = {"clinical": ["K", "Aeg", "Born", "Name", "Outcome"], "exclude": {"P99": "motion"}}
    said = errors(checked(tmp_path, frame, keys))
    for part in ("row 2, column 'K': '3..5'", "row 5, column 'Outcome': 'maybe'", "Did you mean 'Age'", "rows 2, 7"):
        assert part in said
    for part in ("holds dates", "24 different texts", "is the outcome", "no patient has the id 'P99'"):
        assert part in said


@pytest.mark.parametrize(("positive", "message"), [(None, "'yes' (12), 'no' (12)"), ("ye", "Did you mean 'yes'")])
def test_the_positive_value_is_never_guessed(tmp_path, positive, message):
    assert message in errors(checked(tmp_path, patients(), {"positive": positive}))


def test_an_outcome_from_a_threshold(tmp_path):
    keys = {"outcome": "BMD", "positive": {"at_most": 120}}
    data = checked(tmp_path, patients(BMD=["120", "120.5", "<80", ">120"] * 6), keys).require()
    assert (data.outcome[:4].tolist(), data.classes) == ([1, 0, 1, 0], ("> 120", "≤ 120"))
    assert "either side of 120" in errors(checked(tmp_path, patients(BMD=["<150", "130"] * 12), keys))


def test_files_with_repeated_and_blank_ids_and_other_headers(tmp_path):
    patients(12).to_csv(tmp_path / "a.csv", index=False)
    second = patients(12).rename(columns={"Age": "Years"})
    second.loc[1, "ID"] = ""
    second.to_csv(tmp_path / "b.csv", index=False, sep=";")
    keys, holdout = {"table": ["a.csv", "b.csv"]}, {"external": {"column": "file", "values": "b"}}
    assert "aliases" in errors(checked(tmp_path, None, keys))
    data = checked(tmp_path, None, keys | {"aliases": {"Age": "Years"}}, holdout=holdout).require()
    assert data.ids[11:14] == ("a/P12", "b/P1", "b/#2")
    assert data.holdout.tolist() == [""] * 12 + ["external"] * 12
    np.testing.assert_equal(data.table["Age"][:12], data.table["Age"][12:])


def test_a_missing_code_never_blanks_an_id(tmp_path):
    data = checked(tmp_path, patients(ID=range(1, 25), K=[9, 1, 2] * 8), {"missing": 9, "clinical": "K"}).require()
    assert (data.ids[8], np.isnan(data.table["K"]).sum()) == ("9", 8)


def test_feature_tables_are_matched_by_whole_ids(tmp_path):
    frame = patients()
    tables = features(tmp_path, frame.ID[:0:-1], diagnostics_Mask_VoxelNum=5, ROI="GTV", Outcome=1)
    result = checked(tmp_path, frame, tables=tables)
    table = result.require().table.from_sources(["exported"])
    np.testing.assert_equal(table.values, RANDOM[:23][::-1])
    assert [each.patient for each in result.exclusions] == ["P1"]


def test_unmatched_ids_are_listed_with_the_likely_match(tmp_path):
    frame = patients(ID=range(1, 25))
    said = errors(checked(tmp_path, frame, tables=features(tmp_path, [f"{n:02}" for n in frame.ID])))
    assert "Only among the patients (9)" in said
    assert "'1' and '01'" in said


def test_the_suggested_id_pattern_works(tmp_path):
    frame = patients()
    tables = features(tmp_path, frame.ID + "_GTV-1")
    assert "id_pattern = '{id}_*'" in errors(checked(tmp_path, frame, tables=tables))
    tables["exported"]["id_pattern"] = "{id}_*"
    np.testing.assert_equal(checked(tmp_path, frame, tables=tables).require().table["f0"], RANDOM[:, 0])


def test_features_in_the_patients_table_must_be_named(tmp_path):
    frame, block = patients(f1=RANDOM[:, 0], logit=RANDOM[:, 1]), {"table": "patients.csv"}
    assert "columns = " in errors(checked(tmp_path, frame, tables={"t": block}))
    assert "no column fits 'logt*'" in errors(
        checked(tmp_path, frame, tables={"t": block | {"columns": "*", "exclude": "logt*"}})
    )
    data = checked(tmp_path, frame, tables={"t": block | {"columns": "*", "exclude": "logit*"}}).require()
    assert data.table.names == ("Age", "Sex", "f1")


def test_identical_feature_rows_stay_on_one_side(tmp_path):
    frame, values = patients(Centre=CENTRES), RANDOM.copy()
    values[20] = values[0]
    tables = features(tmp_path, frame.ID, values)
    groups = checked(tmp_path, frame, tables=tables).require().groups
    assert (groups[20], len(set(groups))) == (groups[0], 23)
    assert "Patient P21: every feature" in errors(checked(tmp_path, frame, tables=tables, holdout=LATE))


@pytest.mark.parametrize(
    "disguise",
    [["surgery", "drugs"] * 12, np.tile([9.0, 1.0], 12) + RANDOM[:, 0], [1, 2, 3, 2] * 6, [5, None, 7, None] * 6],
    ids=["level", "number", "code", "gaps"],
)
def test_the_outcome_in_disguise_stops_the_run_until_confirmed(tmp_path, disguise):
    frame, keys = patients(X=disguise), {"clinical": ["Age", "X"]}
    assert "'X' looks like the outcome" in errors(checked(tmp_path, frame, keys))
    assert not checked(tmp_path, frame, keys | {"confirmed": "X"}).errors


def test_a_strong_image_feature_is_no_disguise(tmp_path):
    frame, strong = patients(), np.tile([9.0, 1.0], 12) + RANDOM[:, 0]
    tables, derived = features(tmp_path, frame.ID, original_firstorder_Mean=strong), {"hu": "original_firstorder_Mean"}
    result = checked(tmp_path, frame, {"clinical": "hu"}, tables=tables, derived=derived)
    assert not result.errors and "'original_firstorder_Mean'" in result.warnings[0]
    derived["hu"] += " + Age / 1000"
    assert "'hu' looks like" in errors(checked(tmp_path, frame, {"clinical": "hu"}, tables=tables, derived=derived))
    assert "'logit' looks like" in errors(checked(tmp_path, frame, tables=features(tmp_path, frame.ID, logit=strong)))


def test_equal_rows_of_a_few_codes_are_different_patients(tmp_path):
    frame = patients(Centre=CENTRES)
    tables = features(tmp_path, frame.ID, np.tile(RANDOM[:3] > 0, (8, 1)).astype(int))
    assert len(set(checked(tmp_path, frame, tables=tables, holdout=LATE).require().groups)) == 24


@pytest.mark.parametrize(
    ("values", "code"), [([1, 2, -9], -9), ([50, 70, 999], 999), ([-9, -3, 20], None), ([400, 999, 120], None)]
)
def test_a_missing_code_is_not_taken_for_a_measurement(tmp_path, values, code):
    frame, keys = patients(X=values * 8), {"clinical": "X"}
    said = errors(checked(tmp_path, frame, keys))
    assert f"missing = [{code}]" in said if code else not said
    assert not checked(tmp_path, frame, keys | {"confirmed": "X"}).errors


def test_two_codes_are_a_category(tmp_path):
    frame = patients(A=[1, 2, 2] * 8, B=["0", "1.0", "ND"] * 8, C=[0, 1, 2] * 8, D=["<2", "2", "2"] * 8)
    result = checked(tmp_path, frame, {"clinical": [*"ABCD"]})
    assert [column.levels for column in result.require().table.columns] == [("1", "2"), ("0", "1"), (), ()]
    assert [column.kind for column in result.columns[1:]] == ["category", "category", "number", "number"]


@pytest.mark.parametrize("holdout", [LATE, {"test": {"fraction": 0.55}}], ids=["by value", "random"])
def test_held_out_patients_have_no_say_in_spelling(tmp_path, holdout):
    frame = patients(Centre=["A"] * 10 + ["B"] * 14, Scanner=["Siemens"] * 24)
    first = checked(tmp_path, frame, {"batch": "Scanner"}, holdout=holdout)
    held = split(first.require(), first.study.holdout, 1).held_out[0].rows
    for column in ("Sex", "Outcome", "Scanner"):
        frame.loc[held, column] = frame[column][held].str.upper()
    data = checked(tmp_path, frame, {"batch": "Scanner"}, holdout=holdout).require()
    assert (data.table.column("Sex").levels, data.classes) == (("Female", "Male"), ("no", "yes"))
    assert set(data.table.batch) == {"Siemens"}


def test_held_out_words_cannot_retype_or_drop_a_column(tmp_path):
    mixed = [*range(10), *["high", "low"] * 7]
    frame = patients(Centre=["A"] * 10 + ["B"] * 14, K=mixed)
    said = errors(
        checked(tmp_path, frame, {"clinical": "K"}, tables=features(tmp_path, frame.ID, g=mixed), holdout=LATE)
    )
    assert "column 'K': 'high' is not a number" in said and "column 'g': 'high' is not a number" in said


def test_a_patient_with_no_centre_does_not_slip_into_training(tmp_path):
    assert "row 2, column 'Centre'" in errors(checked(tmp_path, patients(Centre=["", *CENTRES[1:]]), holdout=LATE))
    assert not checked(tmp_path, patients(Centre=[""] * 16 + ["B"] * 8), holdout=LATE).errors


def test_chance_among_many_features_is_no_disguise(tmp_path):
    frame, noise = patients(10), np.random.default_rng(0).normal(size=(10, 600))
    noise[:, 0] = [1, -1] * 5 + noise[:, 0] / 100
    assert not checked(tmp_path, frame, tables=features(tmp_path, frame.ID, noise)).errors


def test_other_units_and_swapped_columns_are_flagged(tmp_path):
    small, large, held = 0.5 + RANDOM[:, 0] / 10, 200 + 30 * RANDOM[:, 1], np.array(CENTRES) == "B"
    size = (20 + RANDOM[:, 2]) / np.where(held, 10, 1)
    frame = patients(Centre=CENTRES, PRA=np.where(held, large, small), PAC=np.where(held, small, large), Size=size)
    swapped, units = checked(tmp_path, frame, {"clinical": ["Age", "PRA", "PAC", "Size"]}, holdout=LATE).warnings
    assert swapped.startswith("'PRA' and 'PAC' appear to be swapped in the hold-out 'late'")
    assert units.startswith("'Size' may have other units")


def test_a_hold_out_by_value_comes_before_one_by_date(tmp_path):
    dates = ["31/12/2022"] * 12 + ["01/01/2023"] * 11 + [""]
    holdout = {"temporal": {"column": "Date", "after": "2022-12-31"}, **LATE}
    data = checked(tmp_path, patients(Centre=CENTRES, Date=dates), holdout=holdout).require()
    assert data.holdout.tolist() == [""] * 12 + ["temporal"] * 4 + ["late"] * 8
    del holdout["late"]
    assert "row 25, column 'Date'" in errors(checked(tmp_path, patients(Date=dates), holdout=holdout))


@pytest.mark.parametrize(
    ("columns", "keys", "blocks", "message"),
    [
        ({}, {}, {"validation": {"folds": 20}}, "Set folds = 12"),
        ({}, {}, {"holdout": {"test": {"fraction": 0.7}}}, "fitting needs 5"),
        ({}, {}, {"holdout": {"test": {"fraction": 0.01}}}, "holdout.test has 0 patients"),
        ({"Centre": ["B", "A"] * 2 + ["A"] * 20}, {}, {"holdout": LATE}, "and 0 with 'no'"),
        ({"Centre": ["A"] * 24}, {}, {"holdout": LATE}, "no patient left has 'B'"),
        ({"Centre": CENTRES, "Person": [*range(23), 0]}, {"group": "Person"}, {"holdout": LATE}, "same group"),
        ({"Centre": CENTRES}, {"batch": "Centre"}, {"holdout": LATE, "recipe": "bone-density"}, "batch 'B'"),
        ({"radiomic": RANDOM[:, 0]}, {"clinical": "radiomic"}, {}, "both called 'radiomic'"),
        ({}, {}, {"derived": {"x": "Aeg * 2"}}, "Did you mean 'Age'"),
        ({}, {}, {"derived": {"x": "outcome + 1"}}, "is the outcome"),
        ({"Reader": ["yes", "unsure"] * 12}, {"readers": "Reader"}, {}, "'unsure' is neither"),
    ],
)
def test_a_study_that_cannot_work_is_stopped(tmp_path, columns, keys, blocks, message):
    assert message in errors(checked(tmp_path, patients(**columns), keys, **blocks))


def test_derived_columns_readers_and_subgroups(tmp_path):
    frame = patients(Reader=["YES", "", "no"] * 8, A=["x", "y"] * 12, B=["Y", "z"] * 12, C=range(24), D=RANDOM[:, 0])
    keys = {"clinical": ["ratio"], "readers": "Reader", "subgroups": ["older", "Sex"], "centre": "A"}
    keys["agreement"] = {"shape": ["A", "B"], "size": ["C", "D"]}
    result = checked(tmp_path, frame, keys, derived={"older": "Age >= 60", "ratio": "Age / C"})
    data = result.require()
    np.testing.assert_equal(data.table["ratio"], [np.nan, *(frame.Age / frame.C)[1:]])
    assert "division by zero" in result.warnings[0]
    np.testing.assert_equal(data.readers["Reader"][:3], [1, np.nan, 0])
    assert ((data.subgroups["older"] == "1") == (frame.Age >= 60)).all()
    shape, size = data.agreement.values()
    assert (shape.first[:2].tolist(), shape.second[:2].tolist(), size.levels) == ([0, 1], [1, 2], ())


def test_a_setting_of_the_wrong_kind_is_never_a_crash(tmp_path):
    frame, random = patients(Centre=CENTRES, K=RANDOM[:, 0]), np.random.default_rng(2)
    usual = {
        "patients": {"table": "patients.csv", "join": {"table": "features.csv"}, "agreement": {"a": ["K", "Age"]}},
        "tables": features(tmp_path, frame.ID),
        "holdout": {"late": {"column": "Centre", "values": "B"}},
        "derived": {"x": "Age * 2"},
        "models": {"radiomic": {"options": {}}},
        "validation": {"method": "cv"},
        "features": {},
    }
    keys = {"patients": Patients, "exported": FeatureTable, "late": Holdout, "radiomic": ModelBlock, "": Study}
    wrong = ["", "Sex", "*", "{", "a\0", 0, -1, 1e300, True, [], [[]], [""], ["Age", 3], {}, {"Age": []}, [{}]]
    frame.to_csv(tmp_path / "patients.csv", index=False)
    refused = 0
    checked(tmp_path, None, **usual).require()
    for _ in range(TRIALS):
        blocks = copy.deepcopy(usual)
        holders = [
            blocks["patients"],
            blocks["tables"]["exported"],
            blocks["holdout"]["late"],
            blocks["models"]["radiomic"],
        ]
        holder, kind = list(zip([*holders, blocks], keys.values(), strict=True))[random.integers(5)]
        key = random.choice([key for key in kind.model_fields if key != "patients"])
        holder[str(key)] = wrong[random.integers(len(wrong))]
        try:
            checked(tmp_path, None, **blocks).require()
        except InputError:
            refused += 1
    assert 0 < refused < TRIALS
