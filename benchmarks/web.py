"""Time the web app's pages while a run is going, and a warm prediction.

python benchmarks/web.py FOLDER [--scan IMAGE MASK]

An empty FOLDER gets the demo, which is run once. `--scan` adds a prediction for a full-size CT. Prints Markdown.
"""

import argparse
import re
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import httpx

PAGES = ("setup", "check", "run", "results", "predict")
PAGE_TARGET, PREDICTION_TARGET = 200, 2000  # milliseconds
PATIENT = "synthetic-demo/scans/SYN001"


def timed(request, *arguments, **options):
    start = time.perf_counter()
    answer = request(*arguments, **options).raise_for_status()
    return 1000 * (time.perf_counter() - start), answer


def pages_during_a_run(client):
    """Each page in turn, from the run's start to its end."""
    client.get("setup")  # where the browser opens
    job = re.search(r'name="job" value="(\d+)"', client.post("run").text)[1]
    key = re.search(r'name="key" value="(\w+)"', client.get("viewer?patient=SYN001&block=ct").text)[1]
    parts = {
        "viewer": "viewer?patient=SYN002&block=ct",
        "progress": f"progress?job={job}",
    }
    times = defaultdict(list)
    while client.get(parts["progress"]).status_code != 204:
        for name, address in ({page: page for page in PAGES} | parts).items():
            took, answer = timed(client.get, address)
            times[name].append(took)
            key = re.search(r'name="key" value="(\w+)"', answer.text)[1] if name == "viewer" else key
        times["slice"].append(timed(client.get, f"slice?key={key}&index=9&level=40&width=400&outline=0")[0])
        time.sleep(0.5)
    if "has finished" not in client.get("run").text:
        sys.exit("The run did not finish.")
    return times


def warm_predictions(client, image, mask, repeats=5):
    """From the first byte of the upload to the last of the answer. Nothing is cached between predictions."""
    model = re.search(r'<option value="([^"]+)" selected', client.get("predict").text)[1]
    files = {"image:ct": (image.name, image.read_bytes()), "mask:ct": (mask.name, mask.read_bytes())}
    return [timed(client.post, "predict", params={"model": model}, files=files)[0] for _ in range(repeats + 1)][1:]


def measure(address, folder, scan):
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=600) as client:
        client.base_url = client.get(address).url.join(".")
        client.post("setup/demo")
        while "data-progress" in client.get("setup?start=yes").text:
            time.sleep(0.5)
        rows = [(f"{name}, during a run", each, PAGE_TARGET) for name, each in pages_during_a_run(client).items()]
        scans = {"demo scan": (folder / PATIENT / "ct.nii.gz", folder / PATIENT / "reader1.nii.gz"), "given scan": scan}
        rows += [(f"prediction, {k}", warm_predictions(client, *v), PREDICTION_TARGET) for k, v in scans.items() if v]
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scan", type=Path, nargs=2, metavar=("IMAGE", "MASK"))
    options = parser.parse_args()
    command = [sys.executable, "-m", "radstudy", "serve", options.folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            rows = measure(address, options.folder, options.scan)
        finally:
            server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
    print("| Request | Times | Median (ms) | Slowest (ms) | Target (ms) |\n|---|--:|--:|--:|--:|")
    for name, times, target in rows:
        print(f"| {name} | {len(times)} | {statistics.median(times):.0f} | {max(times):.0f} | {target} |")
    sys.exit(any(max(times) >= target for _, times, target in rows))


if __name__ == "__main__":
    main()
