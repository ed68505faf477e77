import numpy as np
import pandas as pd
import PIL.Image
import pytest

from radstudy.base.errors import InputError
from radstudy.base.workers import Workers
from radstudy.modelling.model import Input
from radstudy.study.saved.new_patients import from_table, from_values, typed_columns
from radstudy.study.saved.sources import Sources
from tests.study.cohorts import CT, checked, errors, patients, write_scans

FRAME = patients(10, Scanner=["GE", "Siemens"] * 5)
NAMES = ["Sex", "Age", "ratio", "ct_original_glcm_Contrast", "f1"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_scans(folder, FRAME.ID)
    pd.DataFrame({"ID": FRAME.ID, "f1": np.arange(10) / 7, "f2": 1}).to_csv(folder / "features.csv", index=False)
    absolute = CT | {key: f"{folder.as_posix()}/{CT[key]}" for key in ("image", "mask")}
    data = checked(
        folder,
        FRAME,
        {"clinical": NAMES[:3], "batch": "Scanner"},
        images={"ct": absolute, "ct_late": absolute, "aorta": absolute | {"measure_only": True}},
        tables={"exported": {"table": str(folder / "features.csv")}},
        derived={"mean": "aorta_original_firstorder_Mean", "ratio": "mean / Age", "unused": "f2 * 2"},
    ).require()
    return folder, data


def saved(data, names=NAMES, batch=False):
    """The sources and inputs as they come out of a model file."""
    sources = data.sources_for(np.arange(10)).narrowed(names, batch)
    inputs = []
    for column in map(data.table.column, names):
        ends = {} if column.levels else {"low": data.table[column.name].min(), "high": data.table[column.name].max()}
        inputs.append(Input(**column._asdict(), **ends))
    return Sources.model_validate_json(sources.model_dump_json()), inputs


def files(folder, patient):
    return {"ct": folder / "scans" / patient / "ct.nii"}, {"ct": folder / "scans" / patient / "mask.nii"}


def test_sources_hold_only_what_the_model_needs_and_no_patient_or_place(study):
    folder, data = study
    sources, inputs = saved(data)
    assert {name: source.features for name, source in sources.images.items()} == {
        "ct": ("original_glcm_Contrast",),
        "aorta": ("original_firstorder_Mean",),
    }
    assert (list(sources.derived), typed_columns(sources, inputs)) == (["mean", "ratio"], ["Sex", "Age", "f1"])
    assert folder.name not in sources.model_dump_json()
    assert '"P1"' not in sources.model_dump_json()
    assert not saved(data, ["Age"])[0].images


def test_a_table_gives_the_training_values_again(study):
    folder, data = study
    FRAME[["ID", "Sex", "Age"]].assign(Sex=FRAME.Sex.str.upper())[::-1].to_csv(folder / "new.csv", index=False)
    new = from_table(*saved(data), folder / "new.csv", Workers(1))
    np.testing.assert_array_equal(new.table.values, data.table.select(NAMES).values[::-1])
    assert (new.ids[0], new.outcome, any(new.flags)) == ("P10", None, False)


def test_one_patient_gives_the_same_row(study):
    folder, data = study
    values = {"sex": FRAME.Sex[2], "Age": int(FRAME.Age[2]), "f1": 2 / 7, "Not used": "x"}
    new = from_values(*saved(data), *files(folder, "P3"), values)
    np.testing.assert_array_equal(new.table.values[0], data.table.select(NAMES).values[2])


def test_the_outcome_and_batches_of_a_new_cohort(study):
    frame = FRAME.assign(Outcome=[None, *FRAME.Outcome[1:]], Scanner="ge").set_index("ID")
    new = from_table(*saved(study[1], ["Age"], batch=True), frame, Workers(1), outcome=True)
    assert (new.outcome[:2].tolist(), new.exclusions[0].patient, set(new.table.batch)) == ([0, 1], "P1", {"GE"})
    with pytest.raises(InputError, match="'maybe' is neither"):
        from_table(*saved(study[1], ["Age"]), FRAME.replace("no", "maybe"), Workers(1), outcome=True)


def test_an_unseen_level_and_a_missing_column_are_errors(study):
    with pytest.raises(InputError, match=r"(?s)'Other' is a level that the model has not seen.*no column 'Age'"):
        from_table(*saved(study[1], ["Sex", "Age"]), pd.DataFrame({"Sex": ["Other"]}), Workers(1))
    with pytest.raises(InputError, match="needs a value for 'Age'"):
        from_values(*saved(study[1], ["Age"]), {}, {}, {})
    with pytest.raises(InputError, match="the image and the mask of 'ct'"):
        from_values(*saved(study[1]), {}, {}, {})


def test_flags_for_values_gaps_and_spacing(study, tmp_path):
    write_scans(tmp_path, ["new"], spacing=(1.0, 1.0, 2.0))
    new = from_values(*saved(study[1]), *files(tmp_path, "new"), {"Sex": "", "Age": "140", "f1": 0.5})
    said = " ".join(new.flags[0])
    for part in ("'Age' is 140", "filled in from training: 'Sex'", "voxels measure 1 × 1 × 2 mm"):
        assert part in said


def test_a_picture_cannot_stand_in_for_a_volume(study, tmp_path):
    write_scans(tmp_path, ["new"], shape=(1, 10, 10))
    with pytest.raises(InputError, match="trained on 3D images"):
        from_values(*saved(study[1], ["ct_original_glcm_Contrast"]), *files(tmp_path, "new"), {})


def test_a_formula_takes_the_numbers_of_a_category(tmp_path):
    frame, names = patients(12, Stage=[1, 2, 4] * 4), ["Stage", "late"]
    data = checked(
        tmp_path, frame, {"clinical": names, "categories": "Stage"}, derived={"late": "Stage >= 3"}
    ).require()
    new = from_table(*saved(data, names), tmp_path / "patients.csv", Workers(1))
    np.testing.assert_equal(new.table.values, data.table.values)


def test_images_are_found_again_from_a_table_in_a_subfolder(tmp_path):
    write_scans(tmp_path / "data", FRAME.ID)
    FRAME.to_csv(tmp_path / "data/patients.csv", index=False)
    block, names = CT | {key: f"data/{CT[key]}" for key in ("image", "mask")}, ["ct_original_glcm_Contrast"]
    data = checked(tmp_path, None, {"table": "data/patients.csv"}, images={"ct": block}).require()
    new = from_table(*saved(data, names), tmp_path / "data/patients.csv", Workers(1))
    np.testing.assert_equal(new.table.values, data.table.select(names).values)


def test_the_pixel_size_of_pictures_comes_from_a_column(tmp_path):
    frame, names = FRAME.assign(cm=np.arange(1, 11) / 100), ["us_original_shape2D_PixelSurface"]
    inside = np.pad(np.ones((6, 6), np.uint8), 2)
    PIL.Image.fromarray(inside).save(tmp_path / "mask.png")
    for seed, patient in enumerate(frame.ID):
        pixels = np.random.default_rng(seed).integers(0, 255, (10, 10), np.uint8)
        PIL.Image.fromarray(pixels).save(tmp_path / f"{patient}.png")
    images = {"us": {"modality": "other", "image": "{ID}.png", "mask": "mask.png", "pixel_mm": "10 * cm"}}
    data = checked(tmp_path, frame, images=images).require()
    np.testing.assert_allclose(data.table[names[0]], 36 * (10 * frame.cm) ** 2)
    one = from_values(*saved(data, names), {"us": tmp_path / "P1.png"}, {"us": tmp_path / "mask.png"}, {"cm": 0.2})
    assert one.table.values[0, 0] == pytest.approx(36 * 4)
    frame.loc[3, "cm"] = np.nan
    assert "row 5, column 'cm': '' gives no pixel size" in errors(checked(tmp_path, frame, images=images))


@pytest.mark.parametrize("own", [{}, {"missing": -9}])
def test_missing_codes_hold_for_joined_tables_and_for_new_patients(tmp_path, own):
    FRAME[["ID"]].assign(K=[-9, *range(3, 12)]).to_csv(tmp_path / "labs.csv", index=False)
    keys = {"clinical": "K", "join": {"table": "labs.csv"} | own} | ({} if own else {"missing": -9})
    data = checked(tmp_path, FRAME, keys).require()
    assert np.isnan(data.table["K"][0])
    sources = data.sources.narrowed(["K"], False)
    new = from_values(sources, [Input(name="K", source="clinical", low=3, high=11)], {}, {}, {"K": -9})
    assert np.isnan(new.table["K"][0])


def test_a_table_saved_again_gives_the_same_values(tmp_path):
    frame, names = patients(12, K=np.arange(12) / 8 + 3), ["Age", "Sex", "K"]
    data = checked(tmp_path, frame, {"clinical": names}).require()
    shouted = frame.assign(Sex=frame.Sex.str.upper() + " ").rename(columns=str.lower).iloc[:, ::-1]
    shouted.to_csv(tmp_path / "german.csv", sep=";", decimal=",", encoding="utf-16", lineterminator="\r\n")
    shouted.to_excel(tmp_path / "offset.xlsx", startrow=2, startcol=1, index=False)
    for name in ("german.csv", "offset.xlsx"):
        np.testing.assert_equal(
            from_table(*saved(data, names), tmp_path / name, Workers(1)).table.values, data.table.values
        )


def test_a_new_cohort_keeps_the_lesions_of_one_patient_together(tmp_path):
    frame = patients(12, Who=[*"aabcdefghijk"])
    model = saved(checked(tmp_path, frame, {"group": "Who"}).require(), ["Age"])
    assert from_table(*model, frame, Workers(1), outcome=True).groups[:3].tolist() == [0, 0, 2]
    alone = from_table(*model, frame.drop(columns="Who"), Workers(1), outcome=True)
    assert len(set(alone.groups)) == 12 and "no column 'Who'" in alone.problems[0].text
