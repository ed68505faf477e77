import io
import re
import tempfile
import zipfile

import numpy as np
import pytest

import radstudy
from radstudy.web import uploads
from radstudy.web.patient import value_field
from tests.io.synthetic_scans import lesion, rectangle, rtstruct, save, slices, write, write_folder
from tests.web.sites import MARKUP, scan

VALUES = {"Age": "61", MARKUP: "4,2", "Sex": "F"}


def model_of(site, name="combined"):
    return next(site.root.glob(f"runs/*/models/{name}.json"))


def own_files(site):
    return {"image:ct": [site.root / "scans/P01/ct.nii.gz"], "mask:ct": [site.root / "scans/P01/mask.nii.gz"]}


def predict(site, files, values=VALUES, model=None, **more):
    """A file is a path, or a name with its content. Nothing may be left of any."""
    model = model or model_of(site)
    typed = {value_field(name): value for name, value in values.items()}
    parts = [(k, f if isinstance(f, tuple) else (f.name, f.read_bytes())) for k, each in files.items() for f in each]
    before = set(site.root.parent.rglob("*"))
    address = {"model": model.relative_to(site.root).as_posix()}
    answer = site.post("predict", params=address, data=typed | more, files=parts or {"none": ("", b"")})
    assert set(site.root.parent.rglob("*")) - before <= {site.root / ".radstudy/web/uploads"}
    return answer


def probability(answer):
    return float(re.search(r'id="probability" value="([^"]+)"', answer.text)[1])


def expected(site, image, mask, **options):
    return radstudy.load_model(model_of(site)).predict_one({"ct": image}, {"ct": mask}, VALUES, **options).probability


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_every_kind_of_upload_gives_the_probability_of_the_python_interface(finished, tmp_path):
    files = own_files(finished)
    wanted = expected(finished, *(each[0] for each in files.values()))
    series = sorted(write_folder(tmp_path / "dicom", slices(scan(1))).iterdir())
    save(tmp_path / "ct {1}.mhd", scan(1))
    for field, image in [
        ("image:ct", files["image:ct"]),
        ("image:ct", [tmp_path / "ct {1}.raw", tmp_path / "ct {1}.mhd"]),
        ("image:ct", series),
        ("image:ct", [("scan.ZIP", zipped({f"a/{path.name}": path.read_bytes() for path in series}))]),
        ("image:ct:folder", [*((f"{p.name}/IM1", p.read_bytes()) for p in series), ("a/icon.png", b"")]),
    ]:
        assert probability(predict(finished, {field: image, "mask:ct": files["mask:ct"]})) == wanted
    other = predict(finished, files | {"image:ct": [finished.root / "scans/P02/ct.nii.gz"]})
    assert probability(other) != wanted


def test_an_rtstruct_a_prevalence_and_a_flag(finished, tmp_path):
    folder = write_folder(tmp_path / "dicom", slices(scan(1)))
    write(tmp_path / "rs.dcm", rtstruct({"GTV": [rectangle(z, (3, 9), (4, 12)) for z in (2, 3, 4)]}))
    files = {"image:ct:folder": list(folder.iterdir()), "mask:ct": [tmp_path / "rs.dcm"]}
    answer = predict(finished, files, prevalence="14,3 %")
    assert probability(answer) == expected(finished, folder, tmp_path / "rs.dcm", prevalence=0.143)
    assert "Outlined on 3 to 5" in answer.text and "data:image/svg+xml" in answer.text
    assert "far outside" in predict(finished, own_files(finished), VALUES | {"Age": "300"}).text


def test_the_series_and_the_region_can_be_named(finished, tmp_path):
    wanted = probability(predict(finished, own_files(finished)))
    other = slices(scan(2), SeriesInstanceUID="1.2.9", SeriesNumber=9)
    series = write_folder(tmp_path / "dicom", [*slices(scan(1)), *other]).iterdir()
    labels = 3 * lesion() + np.roll(lesion(), 5, 0)
    files = {"image:ct:folder": list(series), "mask:ct": [save(tmp_path / "two.nrrd", labels)]}
    assert list(predict(finished, files, **{"mask:ct:part": "3"}).json()) == ["image:ct"]
    assert list(predict(finished, files, **{"image:ct:part": "2"}).json()) == ["mask:ct"]
    assert probability(predict(finished, files, **{"image:ct:part": "2", "mask:ct:part": "3"})) == wanted


def test_each_error_names_its_field_and_no_temporary_path(finished, tmp_path):
    files, empty = own_files(finished), save(tmp_path / "empty.nrrd", 0 * lesion())
    for answer, field, said in [
        (predict(finished, {"image:ct": files["image:ct"]}), "mask:ct", "Choose the mask"),
        (predict(finished, files | {"image:ct": [("ct.nii.gz", b"junk")]}), "image:ct", "ct.nii.gz is damaged"),
        (predict(finished, files | {"image:ct": [("a", b"x"), ("b", b"y")]}), "image:ct", "no DICOM"),
        (predict(finished, files | {"image:ct": [("a.nii", b""), ("b.nii", b"")]}), "image:ct", "Choose one"),
        (predict(finished, files | {"mask:ct": [empty]}), "mask:ct", "empty.nrrd"),
        (predict(finished, files, VALUES | {"Age": "old"}), value_field("Age"), "'old' is not a number"),
        (predict(finished, files, prevalence="nan"), "prevalence", "percentage"),
    ]:
        assert answer.status_code == 422 and list(answer.json()) == [field]
        assert said in answer.json()[field] and "uploads" not in answer.text


def test_a_model_with_no_images_takes_typed_values_or_a_row(tmp_path, finished):
    model = model_of(finished, "clinical")
    wanted = radstudy.load_model(model).predict_one(values=VALUES).probability
    page = finished.get("predict", params={"model": model.relative_to(finished.root).as_posix()}).text
    assert "image:ct" not in page and "&lt;b&gt;K+" in page and "<b>" not in page
    assert probability(predict(finished, {}, model=model)) == wanted
    row = ("new.csv", f"ID;age;{MARKUP};Sex\nN1;99;4,2;F\n".encode())
    assert probability(predict(finished, {"row": [row]}, {"Age": "61"}, model)) == wanted
    assert "no column" in predict(finished, {"row": [("new.csv", b"a,b\n1,2\n")]}, {}, model).json()["row"]


def test_an_upload_stays_in_its_own_folder_whatever_it_is_called(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))  # spooling a large file there would fail
    monkeypatch.setenv("RADSTUDY_CACHE", str(tmp_path / "cache"))
    files = own_files(finished)
    content = files["image:ct"][0].read_bytes()
    for name in ("../../../../../ct.nii.gz", f"{tmp_path}/ct.nii.gz", "..\\ct.nii.gz", "c*t?" + "长" * 300 + ".nii.gz"):
        assert predict(finished, files | {"image:ct": [(name, content), ("notes", bytes(2 << 20))]}).status_code == 200
    escaping = zipped({"a/../../../../../escaped": b"x", f"{tmp_path}/escaped": b"x"})
    assert "no DICOM" in predict(finished, files | {"image:ct": [("a.zip", escaping)]}).text
    assert "would unpack" in predict(finished, files | {"image:ct": [("a.zip", zipped({"a": bytes(70 << 20)}))]}).text
    header = save(tmp_path / "a.mhd", scan(1)).read_text(encoding="utf-8").replace("a.raw", str(tmp_path / "a.raw"))
    assert "cannot be read" in predict(finished, files | {"image:ct": [("a.mhd", header.encode())]}).text
    assert {path.name for path in tmp_path.iterdir()} == {"a.mhd", "a.raw"}


@pytest.mark.parametrize("declared", [True, False])
def test_the_size_limit_holds_whether_or_not_the_size_is_declared(finished, monkeypatch, declared):
    monkeypatch.setattr(uploads, "MOST_BYTES", 50_000)
    start = b'--x\r\nContent-Disposition: form-data; name="image:ct"; filename="a.nii"\r\n\r\n'

    def send(size, end=b"\r\n--x--\r\n"):
        chunks = [start, *[bytes(1000)] * size, end]
        return finished.post(
            "predict",
            params={"model": model_of(finished).relative_to(finished.root).as_posix()},
            content=b"".join(chunks) if declared else iter(chunks),
            headers={"content-type": "multipart/form-data; boundary=x"},
        )

    assert send(51).status_code == 413
    assert send(49).json() == {"mask:ct": "Choose the mask."}
    assert "incomplete" in send(10, end=b"\r\n").text
    assert not list((finished.root / ".radstudy/web/uploads").iterdir())
