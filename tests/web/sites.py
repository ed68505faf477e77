"""A small synthetic study, and the app serving its folder from a thread."""

import html
import re
import threading
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx
import numpy as np
import uvicorn

from radstudy.io.images import write_nifti
from radstudy.web.app import create_app
from radstudy.web.folder import Folder
from radstudy.web.guard import Guard
from radstudy.web.server import listen
from tests.io.synthetic_scans import STRAIGHT, lesion, noise
from tests.waiting import wait_until

PATIENTS = 30
MARKUP = "<b>K+</b> & 'Na'"  # a header that must stay text

STUDY = f"""\
# Typed by hand.
seed = 7  # lucky

[patients]
table = "patients.csv"
id = "ID"
outcome = "Sick"
positive = 1  # by biopsy
clinical = [
    "Age",  # in years
    "{MARKUP}",
    "Sex",  # at birth
]

[images.ct]
modality = "ct"
image = "scans/{{ID}}/ct.nii.gz"
mask = "scans/{{ID}}/mask.nii.gz"
repeats = {{ reader2 = "scans/{{ID}}/reader2.nii.gz" }}

# Few features, for speed.
[features]
filters = ["original"]
families = ["firstorder"]

[models.radiomic]
steps = ["zscore"]
learner = "ridge"

[models.combined]
steps = ["impute"]

[validation]
method = "none"
"""


def scan(index):
    return (noise(seed=index) // 10 + lesion() * (10 * (index % 2) + index % 13)).astype(np.int16)


def write_study(folder):
    random = np.random.default_rng(1)
    rows = [f"ID,Sick,Age,{MARKUP},Sex,Centre,Stage,CT date"]
    for index in range(PATIENTS):
        sick, place = index % 2, folder / "scans" / f"P{index:02}"
        place.mkdir(parents=True)
        for name, values in {"ct": scan(index), "mask": lesion(), "reader2": np.roll(lesion(), 1, 2)}.items():
            write_nifti(values, STRAIGHT, place / f"{name}.nii.gz")
        numbers = f"{random.normal(60 + 5 * sick, 8):.0f},{random.normal(4 + sick / 3, 0.5):.2f}"
        words = f"{'FFM'[index % 3]},{'AAAAB'[index % 5]},{('I', 'II', 'III')[index // 10]}"
        rows.append(f"P{index:02},{sick},{numbers},{words},2020-{index % 12 + 1:02}-{index % 9 + 13}")
    (folder / "patients.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    (folder / "study.toml").write_text(STUDY, encoding="utf-8")
    return folder


class Site(httpx.Client):
    """A visitor who has opened the printed address."""

    def __init__(self, root, address):
        super().__init__(follow_redirects=True, trust_env=False, timeout=120)
        self.root, self.address = root, address
        self.base_url = self.base_url.join(address).join(self.get(address, follow_redirects=False).headers["location"])

    def form(self, page):
        """What a browser would send for the page's first posting form, left as it is."""
        reader = _FormReader()
        reader.feed(self.get(page).text)
        return reader.values

    def finish(self, page):
        """The page, once no job is under way."""
        return wait_until(lambda: "data-progress" not in (text := self.get(page).text) and text, 300)


@contextmanager
def site_of(root):
    with listen(0) as listener:
        app = create_app(Folder.open(root))
        guard = Guard(app, listener.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(guard, log_level="warning", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Site(root, guard.address)
        finally:
            server.should_exit = True
            thread.join()


def errors_in(page):
    found = re.findall(r'<p class="error" id="([^"]+)-error" role="alert">([^<]+)', page)
    return {field: html.unescape(text) for field, text in found}


class _FormReader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._reading, self._select = {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._reading = given.get("method") == "post" and not self.values
        elif self._reading and tag == "input" and (given["type"] in ("text", "hidden") or "checked" in given):
            self.values.setdefault(given["name"], []).append(given.get("value", ""))
        elif self._reading and tag == "select":
            self._select = given["name"]
        elif self._reading and tag == "option" and (self._select not in self.values or "selected" in given):
            self.values[self._select] = [given["value"]]
