"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import tomlkit

from radstudy.base.workers import Workers
from radstudy.study.file import load_study
from radstudy.synthetic.write import write_cohort
from tests.journeys.studies import command

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}

IMAGE = {"modality": "ct", "image": "{ID}.nii", "mask": "{ID}.nrrd"}
STUDY = {"patients": {"table": "t.csv", "outcome": "y", "positive": 1}, "images": {"ct": IMAGE, "t2": IMAGE}}
HOMES = {"learner": ("models", "radiomic"), "table": ("patients",)}  # of keys that the docs show without their heading


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def merged(base, over):
    both = {key: merged(base[key], over[key]) for key in base.keys() & over.keys() if isinstance(base[key], dict)}
    return base | over | both


def run_examples(page, **names):
    for block in examples(page, "sh"):
        for line in block.splitlines():
            if line.startswith("radstudy "):
                command(*shlex.split(line, comments=True)[1:])
    for block in examples(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "toml")])
def test_study_file_examples_are_valid(page, tmp_path):
    for block in examples(page, "toml"):
        given = tomllib.loads(block)
        for heading in reversed(HOMES.get(next(iter(given)), ())):
            given = {heading: given}
        (tmp_path / "study.toml").write_text(tomlkit.dumps(merged(STUDY, given)), encoding="utf-8")
        assert "combined" in load_study(tmp_path / "study.toml").plans


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text(encoding="utf-8")):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ["statistics.md", "steps.md"])
def test_python_examples_that_need_no_file(page, capsys):
    run_examples(page)
    assert capsys.readouterr().out


def test_no_python_example_goes_unrun():
    tested = {"statistics.md", "steps.md", "pyradiomics.md", "first-study.md"}
    assert {page for page in PAGES if examples(page, "python")} == tested


def test_moving_from_pyradiomics(finished, tmp_path, monkeypatch):
    import SimpleITK as sitk

    monkeypatch.chdir(tmp_path)
    shutil.copy(finished / "scans/SYN001/ct.nii.gz", "ct.nii.gz")
    shutil.copy(finished / "scans/SYN001/first.nii.gz", "mask.nii.gz")
    Path("Params.yaml").write_text("imageType:\n  Original: {}\n")
    Path("cases.csv").write_text("Image,Mask\nct.nii.gz,mask.nii.gz\n")
    image, mask = sitk.ReadImage("ct.nii.gz"), sitk.ReadImage("mask.nii.gz")
    arrays = {"array": sitk.GetArrayFromImage(image), "mask_array": sitk.GetArrayFromImage(mask)}
    names = {"sitk_image": image, "sitk_mask": mask, **arrays}
    exec(examples("pyradiomics.md", "python")[0], names)
    assert len(names["features"]) == 107 and len(names["table"]) == 1


def test_the_automatic_segmenters_sample(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (data / "formats/abdomen_ct_adrenal").rglob("example_*.nii.gz"):
        shutil.copyfile(path, path.name)
    run_examples("images.md")
    assert "original_shape_VoxelVolume" in Path("adrenal.csv").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_first_study(tmp_path, monkeypatch):
    with Workers() as workers:
        write_cohort("default", tmp_path, workers).unlink()
    monkeypatch.chdir(tmp_path)
    run_examples("first-study.md")
    for written in ("study.check.html", "results/report.docx", "predictions.csv", "tested/report.html"):
        assert Path(written).is_file()
