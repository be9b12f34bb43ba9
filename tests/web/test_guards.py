"""Who is let in, what can be changed, and what a database in trouble looks like."""

import csv
import io
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
import pytest
from made_up import store

import whichk
from support import ROOT
from whichk.web import site, sql

PATHS = (
    *("/", "/runs", "/runs/1", "/runs/1?k=3", "/runs/1/labels.csv", "/runs/1/report.html"),
    *("/diff?run=1&run=1", "/solutions", "/criteria", "/sql?q=SELECT+1", "/sql.csv?q=SELECT+1"),
    "/static/keys.js",
)


def naming(server):
    page = server.request("/runs/1").text
    hidden = dict(re.findall(r'name="(form_token|partition)" value="([^"]*)"', page))
    return hidden | {"name": ["Mine"], "before": [""]}


def test_the_command_serves_on_loopback_until_it_is_stopped(shop):
    shop()
    line = [sys.executable, "-m", "whichk", "ui", "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as ui:
        try:
            address = ui.stdout.readline().strip()
            with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(address) as page:
                assert "token" not in page.url and b"Studies" in page.read()
            sockets = psutil.Process(ui.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        finally:
            ui.send_signal(signal.SIGTERM)
        said = ui.communicate()[1]
    assert urlsplit(address).query[6:] not in said and "Traceback" not in said


def test_a_port_in_use_is_refused(cli, serve):
    assert "Cannot listen" in cli("ui", "--no-browser", "--port", serve().port, status=2).err


def test_every_request_needs_the_token_and_an_own_host(shop, serve):
    shop()
    server = serve()
    for path in (*PATHS, "/nothing"):
        for wrong in (
            {"Cookie": ""},
            {"Cookie": f"whichk_{server.port}=x"},
            {"Host": f"example.test:{server.port}"},
            {"Sec_Fetch_Site": "same-site"},
        ):
            reply = server.request(path, **wrong)
            assert reply.status == 403 and "shop" not in reply.text, (path, wrong)
            assert server.guard.form_token not in reply.text and "whichk.db" not in reply.text
    assert server.request("/?token=%C3%A9", Cookie="").status == 403
    entry = server.request(f"/runs?study=a&token={server.guard.token}", Cookie="")
    assert entry.headers["Location"] == f"{server.origin}/runs?study=a"
    assert "HttpOnly" in entry.headers["Set-Cookie"] and "Strict" in entry.headers["Set-Cookie"]


def test_only_a_protected_post_changes_anything(cli, db, shop, serve):
    shop()
    server = serve()
    form, path = naming(server), "/runs/1/names"
    assert server.request(f"{path}?name=Mine").status == 405
    assert server.request(path, form | {"form_token": ""}).status == 403
    assert server.request(path, form, Origin="http://127.0.0.1:1").status == 403
    assert server.request(path, form | {"partition": "another"}).status == 400
    assert serve(read_only=True).request(path, form).status == 403
    assert "Mine" not in cli("profile").out
    assert server.request(path, form, Origin=server.origin).status == 303
    assert "Mine" in cli("profile").out


def test_a_stale_form_leaves_a_colleagues_names_alone(cli, shop, serve):
    shop()
    server = serve()
    form = naming(server) | {"name": ["Mine", ""], "before": ["", ""]}
    cli("name", "1=Theirs")
    server.request("/runs/1/names", form)
    assert whichk.Results().profile()["name"][:2].tolist() == ["Mine", "Theirs"]


def test_a_reply_that_is_sent_twice_counts_once(cli, serve):
    cli("run", "dataset=iris", "criteria=[]")
    server, path = serve(), "/runs/1/questions"
    form = dict(re.findall(r'name="(form_token|step)" value="([^"]*)"', server.request(path).text))
    for _ in range(2):
        assert server.request(path, form | {"reply": "same"}).status == 303
    assert "Question 2<" in server.request(path).text


def test_a_page_follows_a_rerun(shop, serve):
    shop("k.max=5", "recommend=false")
    server = serve()
    assert server.request("/runs/1?k=7").status == 400
    shop("k.max=7", "recommend=false")
    assert server.request("/runs/1?k=7").status == 200


def test_looking_changes_no_byte(shop, serve):
    shop()
    before, server = Path("whichk.db").read_bytes(), serve(read_only=True)
    assert {server.request(path).status for path in PATHS} == {200}
    form = {"form_token": server.guard.form_token, "reply": "same"}
    assert server.request("/runs/1/questions", form).status == 403
    assert "Save the names" not in server.request("/runs/1").text
    assert Path("whichk.db").read_bytes() == before


def test_no_page_runs_a_specs_code(command, serve):
    Path("own.py").write_text(
        "import pathlib, sklearn.cluster\npathlib.Path('imported').touch()\n"
        "class Means(sklearn.cluster.KMeans): pass\n"
    )
    Path("spec.yaml").write_text(
        "plugins: [own.py]\nclusterer: {_target_: own.Means}\nk: {max: 3}\ncriteria: [jump]"
    )
    command("run", "spec.yaml")
    Path("imported").unlink()
    server = serve()
    assert {server.request(path).status for path in (*PATHS, "/runs/1/questions")} == {200}
    assert not Path("imported").exists() and "own" not in sys.modules


def test_sql_only_reads_and_has_limits(db, serve, monkeypatch):
    store(db, "=1+1", "d", {"a": 2})
    monkeypatch.setattr(sql, "SECONDS", 0.3)
    server = serve()

    def ask(statement, path="/sql"):
        return server.request(f"{path}?q={quote(statement)}")

    for change in (
        "DELETE FROM runs",
        "SELECT 1; DELETE FROM runs",
        "ATTACH 'x.db' AS x",
        "COPY runs TO STDOUT",
    ):
        assert ask(change).status == 400
    assert len(whichk.Results(db).runs()) == 1 and not Path("x.db").exists()
    endless = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT {} FROM t"
    assert "stopped after 0.3 seconds" in ask(endless.format("count(*)")).text
    monkeypatch.setattr(sql, "SECONDS", 60)
    assert "The first 500 rows" in ask(endless.format("n")).text
    assert "over 100,000 rows" in ask(endless.format("n"), "/sql.csv").text
    table = ask("SELECT study, '5%' AS share FROM v_runs; ", "/sql.csv").text
    assert list(csv.reader(io.StringIO(table))) == [["study", "share"], ["'=1+1", "5%"]]


def test_the_examples_are_the_manuals():
    manual = (ROOT / "docs/database.md").read_text("utf-8")
    assert list(sql.cookbook().values()) == re.findall(r"```sql\n(.*?)\n```", manual, re.DOTALL)


def test_an_empty_busy_or_vanished_database_gives_a_clear_page(serve, monkeypatch):
    monkeypatch.setattr(site, "PATIENCE", 0.1)
    server = serve()
    assert "No results yet" in server.request("/").text and not Path("whichk.db").exists()
    store("whichk.db", "first", "d", {"a": 2})
    assert "first" in server.request("/").text
    with closing(sqlite3.connect("whichk.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        for reply in (server.request("/runs"), server.request("/runs")):
            assert reply.status == 503 and "is busy" in reply.text
    assert server.request("/runs").status == 200
    Path("whichk.db").unlink()
    assert "cannot be reached" in server.request("/runs").text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/runs/9", 404, "no run 9"),
        ("/runs/1?k=99", 400, "no partition with k = 99"),
        ("/runs/1?k=x", 400, "whole number"),
        ("/diff?run=1", 400, "exactly two"),
        ("/runs?path=x", 200, "Runs"),
        ("/runs?sort=spec", 200, "Unknown order"),
        ("/runs?study=nothing", 200, "Unknown study"),
        ("/criteria?by=nothing", 200, "Unknown key"),
    ],
)
def test_a_wrong_address_is_explained(serve, path, status, words):
    store("whichk.db", "first", "d", {"a": 2})
    reply = serve().request(path)
    assert reply.status == status and words in reply.text


def test_without_its_file_a_run_is_shown_but_asks_nothing(shop, serve):
    shop()
    Path("shop.csv").unlink()
    server = serve()
    assert "4 clusters" in server.request("/runs/1").text
    assert "changed or gone" in server.request("/runs/1/questions").text


def test_a_released_database_is_shown_and_left_as_it_was(serve):
    shutil.copy(ROOT / "tests/storage/released/format_0001.db", "whichk.db")
    before, server = Path("whichk.db").read_bytes(), serve()
    assert {server.request(path).status for path in PATHS} == {200}
    assert Path("whichk.db").read_bytes() == before
