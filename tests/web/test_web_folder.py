"""Nothing outside the folder is read or written."""

import os
import shutil
import sys

import pytest

from radstudy.base.errors import InputError
from radstudy.web.folder import Folder
from tests.io.synthetic_scans import noise, save, slices, write_folder
from tests.web.sites import STUDY, errors_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="makes symbolic links")

_opened = []


def _record(event, arguments):
    if _opened and event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str | os.PathLike):
        _opened.append(os.path.realpath(arguments[0]))


sys.addaudithook(_record)


@pytest.fixture
def outside(site, cohort):
    """A second cohort beside the folder. The test fails if the server opens or lists any of it."""
    folder = shutil.copytree(cohort, site.root.parent / "outside").resolve()
    (folder / "report.html").write_text("private", encoding="utf-8")
    for name in ("scan.mhd", "scan.hdr"):
        save(folder / name, noise())
    _opened.append("")
    yield folder
    opened = _opened.copy()
    _opened.clear()
    assert any(path.startswith(str(site.root.resolve())) for path in opened)
    assert not [path for path in opened if path.startswith(str(folder))]


def edit(site, old, new):
    (site.root / "study.toml").write_text(STUDY.replace(old, new), encoding="utf-8")


def test_no_address_reaches_outside(site, outside):
    (site.root / "link").symlink_to(outside)
    (site.root / "linked.csv").symlink_to(outside / "patients.csv")
    assert "link" not in site.get("setup?start=yes").text.partition("<main")[2]
    for way in ("../outside", str(outside), "link", "..\\outside"):
        for page, query in {
            "setup": {"table": f"{way}/patients.csv"},
            "check": {"study": f"{way}/study.toml"},
            "results/file": {"run": way, "name": "report.html"},
            "predict": {"model": f"{way}/study.toml"},
        }.items():
            assert "leads outside" in site.get(page, params=query).text
        assert "leads outside" in site.post("run", params={"study": f"{way}/study.toml"}).text
    assert site.get("static/..%2Fapp.py").status_code == 404


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"patients.csv"', '"../outside/patients.csv"'),
        ('id = "ID"', 'id = "ID"\njoin = [{ table = "../outside/patients.csv" }]'),
        ("[features]", '[tables.more]\ntable = "../outside/patients.csv"\n[features]'),
        ('modality = "ct"', 'modality = "ct"\nparameters = "../outside/study.toml"'),
        ('image = "scans', 'image = "../outside/scans'),
        ('mask = "scans/{ID}/mask', 'mask = "../outside/sc*/{ID}/mask'),
        ('reader2 = "scans', 'reader2 = "../outside/scans'),
    ],
)
def test_no_path_in_a_study_file_reaches_outside(site, outside, old, new):
    edit(site, old, new)
    site.get("setup")
    assert "leads outside" in site.get("viewer?patient=P01&block=ct").text


@pytest.mark.parametrize("image", ["li*/{ID}/*.nii.gz", "l*/{ID}/ct.nii.gz", "*/*/../{ID}/ct.nii.gz"])
def test_no_wildcard_lists_a_folder_behind_a_link(site, outside, image):
    (site.root / "linked").symlink_to(outside / "scans")
    edit(site, "scans/{ID}/ct.nii.gz", image)
    page = site.get("viewer?patient=P01&block=ct").text
    assert "leads outside" in page and "reader2" not in page


def test_no_table_cell_reaches_outside(site, outside):
    rows = [f"P{n:02},{n % 2},{outside}/scans/P{n:02}/ct.nii.gz,../outside/scans/P{n:02}/mask.nii.gz" for n in range(9)]
    (site.root / "patients.csv").write_text("\n".join(["ID,Sick,Image,Mask", *rows]), encoding="utf-8")
    assert "{Image}" not in site.get("setup?table=patients.csv").text
    edit(site, "scans/{ID}/ct.nii.gz", "{Image}")
    assert "leads outside" in site.get("viewer?patient=P01&block=ct").text


@pytest.mark.parametrize("image", ["ct.nii.gz", "scan.mhd", "scan.img", "scan.hdr", "dicom"])
def test_no_part_of_a_scan_is_a_link_to_outside(site, outside, image):
    place = site.root / "scans" / "P01"
    link = {"scan.mhd": "scan.raw", "scan.img": "scan.hdr", "scan.hdr": "scan.img", "dicom": "dicom/IM0"}.get(
        image, image
    )
    write_folder(place / "dicom", slices())
    for name in ("scan.mhd", "scan.hdr"):
        save(place / name, noise())
    edit(site, "ct.nii.gz", image)
    assert "Slice" in site.get("viewer?patient=P01&block=ct").text
    (place / link).unlink()
    (place / link).symlink_to(outside / (link if link.startswith("scan") else "scans/P01/ct.nii.gz"))
    site.get("setup?table=patients.csv")
    assert "leads outside" in site.get("viewer?patient=P01&block=ct").text


def test_a_masks_label_file_is_no_link_to_outside(site, outside):
    (site.root / "scans/P01/mask.label").symlink_to(outside / "report.html")
    assert "mask.label leads outside" in site.get("viewer?patient=P01&block=ct").text


def test_a_run_refuses_a_scan_outside(site, outside):
    (site.root / "scans/P07/mask.nii.gz").unlink()
    (site.root / "scans/P07/mask.nii.gz").symlink_to(outside / "scans/P07/mask.nii.gz")
    site.post("run")
    assert "Patient P07: scans/P07/mask.nii.gz leads outside" in site.finish("run")
    assert not list(site.root.glob("runs/*"))


def test_nothing_is_written_through_a_link(site, outside):
    (site.root / "runs").symlink_to(outside)
    assert "leads outside" in errors_in(site.post("run").text)["start"]
    (site.root / ".radstudy/web/cache").symlink_to(outside)
    assert "leads outside" in errors_in(site.post("check").text)["start"]
    assert "data-progress" not in site.get("check").text
    (site.root / "other").mkdir()
    (site.root / "other/.radstudy").symlink_to(outside)
    with pytest.raises(InputError, match="leads outside"):
        Folder.open(site.root / "other")


def test_a_typed_pattern_outside_is_refused_beside_its_field(site, outside):
    answer = site.post("setup", data=site.form("setup") | {"images.0.image": "../outside/scans/{ID}/ct.nii.gz"})
    assert "leads outside" in errors_in(answer.text)["images.0.image"]


def test_results_are_found_among_many_patients_folders(cohort, tmp_path):
    root = shutil.copytree(cohort / "scans", tmp_path / "flat")
    for place in ("results", "a/b/second", *(f"runs/2027-01-{day:02}" for day in range(1, 26))):
        (root / place / "tables").mkdir(parents=True)
        for name in ("report.html", "predictions.csv", "study.toml", "tables/performance.csv"):
            (root / place / name).write_text("[patients]", encoding="utf-8")
    (root / "~$patients.xlsx").touch()
    (root / "patients.xlsx").touch()
    found = Folder(root.resolve()).contents()
    assert (len(found.results), found.tables, found.studies) == (27, ["patients.xlsx"], [])
