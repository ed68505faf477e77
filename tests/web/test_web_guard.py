import mimetypes
import os
import shlex
import socket
import stat
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import pytest

from radstudy.base.errors import InputError
from radstudy.web.server import serve
from tests.waiting import wait_until
from tests.web.browsing import child_for, serving
from tests.web.sites import STUDY, site_of


def test_nothing_is_served_without_the_token(site):
    origin = site.address.partition("/?")[0]
    pages = [f"{site.base_url}{page}" for page in ("", "setup", "check", "static/app.css", "results/file")]
    with httpx.Client(trust_env=False) as stranger:
        for address in (origin, f"{origin}/?token=", f"{origin}/?token=é", site.address[:-1], *pages):
            assert stranger.get(address).status_code == 403
        assert stranger.post(f"{site.base_url}run").status_code == 403
        assert stranger.get(pages[1], headers={"cookie": "radstudy=guess"}).status_code == 403
    assert site.get("setup").status_code == 200


def test_the_cookie_is_out_of_reach_of_scripts_and_of_other_ports(site):
    welcome = site.get(site.address, follow_redirects=False)
    cookie, home = welcome.headers["set-cookie"], welcome.headers["location"]
    assert "HttpOnly" in cookie and "SameSite" in cookie
    assert f"Path={home};" in cookie and len(home) > 20
    assert site.address.partition("token=")[2] not in cookie + home


def test_another_host_name_is_refused_even_with_the_token(site):
    port = site.base_url.port
    for host in (f"rebound.example:{port}", f"127.0.0.1.example:{port}", "127.0.0.1:1", "127.0.0.1"):
        assert site.get(site.address, headers={"host": host}).status_code == 403
        assert site.get("setup", headers={"host": host}).status_code == 403
    assert site.get("setup", headers={"host": f"localhost:{port}"}).status_code == 200


def test_another_site_cannot_post(site):
    exclusion = {"patient": "P01", "reason": "motion"}
    others = [{"origin": each} for each in ("http://other.example", "null", "http://127.0.0.1:1")]
    for headers in (*others, {"sec-fetch-site": "same-site"}):
        assert site.post("check/exclude", data=exclusion, headers=headers).status_code == 403
    assert (site.root / "study.toml").read_text(encoding="utf-8") == STUDY
    own = {"origin": site.address.partition("/?")[0], "sec-fetch-site": "same-origin"}
    assert site.post("check/exclude", data=exclusion, headers=own).status_code == 200


def test_every_answer_has_a_policy_and_stays_out_of_the_cache(site):
    for page in ("setup", "static/app.js", "docs", "slice?key=x&index=0&level=0&width=1"):
        headers = site.get(page).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cache-control"] == "no-store"
    assert site.get("docs").status_code == 404


@pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for the browser")
def test_the_command_listens_on_loopback_and_hands_the_browser_no_token(tmp_path):
    script, seen = tmp_path / "browser", tmp_path / "arguments"
    script.write_text(f'#!/bin/sh\necho "$@" > {shlex.quote(str(seen))}\n', encoding="utf-8")
    script.chmod(0o700)
    with serving(tmp_path / "new", "--port", "0", env=os.environ | {"BROWSER": str(script)}) as address:
        argument = wait_until(lambda: seen.exists() and seen.read_text(encoding="utf-8").strip())
        opener = Path(unquote(urlsplit(argument).path))
        assert "token" not in argument and address in opener.read_text(encoding="utf-8")
        assert stat.S_IMODE(opener.stat().st_mode) == 0o600
        server = child_for(tmp_path / "new")
        assert [each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"] == ["127.0.0.1"]
        assert "Load the demo" in httpx.get(address, follow_redirects=True, trust_env=False, timeout=60).text
        assert not opener.exists()


def test_a_port_in_use_and_a_file_for_a_folder_are_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path))
    (arriving := tmp_path / ".radstudy/web/uploads/first server's").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="leave out --port"):
        serve(tmp_path, taken.getsockname()[1], browser=False)
    assert arriving.exists()
    (tmp_path / "study.toml").touch()
    with pytest.raises(InputError, match="Give the folder"):
        serve(tmp_path / "study.toml", 0, browser=False)


def test_a_missing_folder_is_announced_and_a_missing_way_to_it_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("radstudy.web.server._serve", lambda *_: None)
    with pytest.raises(InputError, match="There is no folder"):
        serve(tmp_path / "Dcouments" / "study", 0, browser=False)
    assert not list(tmp_path.iterdir())
    for is_new in (True, False):
        serve(tmp_path / "new", 0, browser=False)
        assert ("an empty one was made" in capsys.readouterr().out) == is_new


def test_scripts_are_sent_as_scripts_whatever_the_system_calls_them(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    with site_of(tmp_path) as site:
        assert site.get("static/app.js").headers["content-type"].startswith("text/javascript")
