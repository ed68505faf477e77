"""Public tables, as their authors saved them."""

import numpy as np
import pytest

from tests.study.cohorts import checked, errors

CLINICAL = {
    "primary_aldosteronism/AVS_Dryad.csv": ("Diagnosis", "APA", ["PRA after furosemide standing test"], 209),
    "primary_aldosteronism/AVS_Dryad.txt": ("Diagnosis", "APA", ["PAC after saline load test", "Gender"], 209),
    "duke_breast/Clinical_and_Other_Features.xlsx": ("Recurrence event(s)", 1, ["ER", "Oncotype score"], 920),
    "li2020_glioma/pone.0227703.s011.xlsx": ("Ki-67", 1, ["Grade", "Gender", "CD34"], 50),
    "tongji_covid_chinese/first_values.xlsx": ("出院方式", 1, ["年龄", "嗜酸细胞(%)"], 375),
    "tongji_covid_chinese/first_values_gbk.csv": ("出院方式", 1, ["年龄", "嗜酸细胞(%)"], 375),
    "spss/electric.sav": ("CHD", 1, ["AGE", "FAMHXCVR"], 240),
}


def keys(table, outcome, positive, clinical, **more):
    files = [str(path) for path in table] if isinstance(table, list) else str(table)
    return {"table": files, "id": None, "outcome": outcome, "positive": positive, "clinical": clinical} | more


@pytest.mark.parametrize("name", CLINICAL)
def test_clinical_tables_load_unedited(data, tmp_path, name):
    *settings, count = CLINICAL[name]
    result = checked(tmp_path, None, keys(data / "clinical" / name, *settings))
    assert len(result.require().ids) == count


def test_an_undeclared_missing_code_names_its_setting(data, tmp_path):
    patients = keys(data / "clinical/spss/pbc.sav", "STATUS", 1, ["BILI", "STAGE", "CHOL"])
    assert "In 'STAGE', 'CHOL', -9 looks like" in errors(checked(tmp_path, None, patients))
    table = checked(tmp_path, None, patients | {"missing": -9}).require().table
    assert (len(table), np.nanmin(table["STAGE"])) == (418, 1)


def test_swapped_renin_and_aldosterone_are_flagged_and_can_be_renamed(data, tmp_path):
    files = [data / f"clinical/primary_aldosteronism/{count}+PRA+PAC.csv" for count in (165, 43)]
    patients = keys(files, "Diagnosis(PA)", "UPA", ["Age", "PRA", "PAC", "ARR", "K", "PAC-SLT"])
    holdout = {"external": {"column": "file", "values": ["43+PRA+PAC"]}}
    first = checked(tmp_path, None, patients, holdout=holdout)
    assert 'aliases = { "PAC-SLT" = "PAC-SIT" }' in errors(first)
    assert [warning[:36] for warning in first.warnings] == ["'PRA' and 'PAC' appear to be swapped"]
    patients["table"][1] = {"path": str(files[1]), "rename": {"PRA": "PAC", "PAC": "PRA", "PAC-SIT": "PAC-SLT"}}
    assert not checked(tmp_path, None, patients, holdout=holdout).problems


def test_the_sarcoma_outcome_is_on_a_second_sheet(data, tmp_path):
    patients = keys(data / "cohorts/sts_sarcoma/INFOclinical_STS.xlsx", "LungMets", 1, ["Grade"], id="Patient ID")
    assert 'join = { sheet = "Outcome vector" }' in errors(checked(tmp_path, None, patients))
    outcome = checked(tmp_path, None, patients | {"join": {"sheet": "Outcome vector"}}).require().outcome
    assert (len(outcome), outcome.sum()) == (51, 19)


def test_a_raw_pyradiomics_export_with_ids_spelt_otherwise(data, tmp_path):
    folder = data / "tables/lung1_nsclc"
    patients = keys(folder / "extended_clinical_df.xlsx", "2yearsurvival", 1, ["age"], id="PatientID")
    block = {"table": str(folder / "extracted_features_full.xlsx"), "id": "Patient"}
    said = errors(checked(tmp_path, None, patients, tables={"f": block}))
    assert "id_pattern = '{id}_*'" in said and 'duplicates = "first"' in said
    block |= {"id_pattern": "{id}_*", "duplicates": "first"}
    assert checked(tmp_path, None, patients, tables={"f": block}).require().table.values.shape == (145, 1219)


def test_six_cohorts_whose_ids_repeat_or_are_blank(data, tmp_path):
    patients = keys(sorted((data / "tables/hosny_nsclc_6cohorts").glob("*.gz")), "surv2yr", 1, [], id="id")
    block = {"table": patients["table"], "columns": "*", "exclude": "logit_*"}
    measured = checked(tmp_path, None, patients, tables={"f": block}).require()
    assert (len(set(measured.ids)), measured.table.values.shape) == (976, (976, 1004))
    assert np.isnan(measured.table.values).mean() < 0.01


def test_genetic_columns_that_give_the_outcome_away(data, tmp_path):
    patients = keys(data / "tables/arita_glioma_multicentre/train.csv.gz", "IDH.1", 1, ["Age", "IDH"], id="Pt. ID")
    result = checked(tmp_path, None, patients, tables={"f": {"table": patients["table"], "columns": "*"}})
    assert [error.text.split("'")[1] for error in result.errors] == ["IDH", "4 Groups", "3 Groups"]
