"""`whichk ask`, `dataset.known` and `hints`, through the command and the databases."""

import io
import sqlite3

import pandas as pd
import pytest
import yaml
from sklearn.metrics import adjusted_rand_score

import whichk
from support import customers

RUN = "run", "customers.csv", "criteria=[silhouette]", "k.max=5"
# The user sees two of the four clusters as one kind.
KINDS = {"new": "young", "loyal": "loyal", "lapsed": "lapsed", "rare": "young"}
MERGING = [(1001, 1004), (1005, 1008), (1009, 1012)]


@pytest.fixture(autouse=True)
def table(folder):
    table = customers()
    table.drop(columns="segment").to_csv("customers.csv", index=False)
    return table.set_index("customer_id", drop=False)


def answers(pairs=MERGING, word="same", names=("id_a", "id_b")):
    pd.DataFrame(pairs, columns=names).assign(answer=word).to_csv("answers.csv", index=False)
    return "ask", "--answers", "answers.csv"


def labels(cli, *arguments):
    return pd.DataFrame(cli("labels", "--format", "json", *arguments).records)


def test_answers_are_stored_shown_and_reproduced(cli, db, table):
    cli(*RUN, "-m", "clusterer=kmeans,ward")
    assert "customers: k = 3" in cli(*answers()).out
    assert adjusted_rand_score(table.segment.map(KINDS), labels(cli).cluster) == 1
    picks = cli("picks", "--format", "json").records
    assert [
        (each["criterion"], each["k"]) for each in picks if each["criterion"] != "silhouette"
    ] == [("recommended", 3)]
    assert [each["k"] for each in picks if each["criterion"] == "silhouette"] == [4, 4]

    spec = cli("show", 2).out
    assert yaml.safe_load(spec)["hints"]["same"] == [list(map(str, each)) for each in MERGING]
    with open("again.yaml", "w") as file:
        file.write(spec)
    assert "0 recommendations made, 1 reused" in cli("run", "again.yaml", "study=other").err
    cli("export", "default", "-o", "study.zip", "--with-data")
    cli("reproduce", "study.zip")
    cli("report", "--run", 1, "-o", "report.html")
    with open("report.html", encoding="utf-8") as file:
        assert "which rows are of one kind (3 answers)" in file.read()


def test_a_questionnaire_goes_out_and_comes_back(cli, table):
    cli(*RUN)
    cli("ask", "--questions", 4, "-o", "sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    assert len({*sheet.id_a, *sheet.id_b}) == 8
    assert list(sheet["income (b)"]) == list(table.income[sheet.id_b])
    is_same = table.segment[sheet.id_a].to_numpy() == table.segment[sheet.id_b].to_numpy()
    sheet["answer"] = [*("Same " if each else "NO" for each in is_same[:3]), None]
    sheet.to_csv("sheet.csv", index=False, sep=";", encoding="utf-8-sig")
    assert "not overwritten" in cli("ask", "-o", "sheet.csv", status=2).err
    cli("ask", "--answers", "sheet.csv", "--questions", 2, "-o", "next.csv")
    assert "customers: k = 4" in (out := cli("picks").out) and "given 3 answers" in out
    asked = set(zip(sheet.id_a[:3], sheet.id_b[:3]))
    assert not asked & set(zip(*pd.read_csv("next.csv")[["id_a", "id_b"]].T.to_numpy()))


def test_an_interview_keeps_its_answers_even_when_interrupted(cli, monkeypatch):
    class Keyboard(io.StringIO):
        def readline(self):
            if line := super().readline():
                return line
            raise KeyboardInterrupt

    cli(*RUN)
    monkeypatch.setattr("sys.stdin", Keyboard("same\nwhat\nskip\nd\nu\n"))
    out = cli("ask", status=130).out
    assert out.count("Now k = ") == 3 and "income" in out and "region" in out
    assert "given 1 answer\n" in cli("picks").out
    monkeypatch.setattr("sys.stdin", io.StringIO("d\nd\n"))
    assert "given 2 answers" in cli("ask", "--questions", 1).out
    assert "given" not in cli("ask", "--forget").out
    assert "Going on" not in cli("ask", "--questions", 0).err


def test_answers_reach_the_next_version_by_their_ids(cli, table):
    cli(*RUN)
    cli(*answers([*MERGING, (1002, 1006)]))
    table.drop(columns="segment", index=1002)[::-1].to_csv("customers.csv", index=False)
    assert "whichk ask --questions 0" in cli(*RUN).err
    said = cli("ask", "--questions", 0)
    assert "customers: k = 3" in said.out and "given 3 answers" in said.out and "'1002'" in said.err


def test_row_numbers_hold_for_one_version_only(cli, table):
    plain = table.drop(columns=["segment", "customer_id"])
    plain.to_csv("customers.csv", index=False)
    cli(*RUN)
    cli("ask", "--questions", 2, "-o", "sheet.csv")
    pd.read_csv("sheet.csv").assign(answer="same").to_csv("sheet.csv", index=False)
    cli("ask", "--answers", "sheet.csv")
    plain[::-1].to_csv("customers.csv", index=False)
    cli(*RUN)
    assert "another version" in cli("ask", "--answers", "sheet.csv", status=2).err
    assert "given" not in cli("ask", "--questions", 0).out


def test_known_rows_name_the_clusters_until_they_are_renamed(cli, db, table):
    known = table.segment.map(KINDS).where(table.customer_id < 1021)
    known[1002] = "lapsed"  # a mistake
    table.assign(kind=known).to_csv("customers.csv", index=False)
    run = *RUN, "dataset.known=kind", "dataset.label=segment"
    assert "contradict 1 known row: 1002 (lapsed)" in " ".join(cli(*run).out.split())
    assert list(labels(cli).name) == list(table.segment.map(KINDS))
    assert yaml.safe_load(cli("show", 1).out)["hints"]["known"]["1001"] == "young"
    cli("name", "0=Students")
    cli(*run, "k.max=6", "recommend=any_k")
    cli("name", "0=Pupils")
    cli(*run, "k.max=7", "recommend=any_k")
    named = cli("sql", "SELECT name FROM v_clusters ORDER BY cluster", "--format", "json").records
    assert [each["name"] for each in named] == ["Pupils", "loyal", "lapsed"]

    cli(*RUN, "dataset.label=segment", "study=unaided")
    compared = {each["criterion"]: each for each in cli("compare", "--format", "json").records}
    assert compared["recommended"]["hit_rate"] == 1
    assert compared["recommended with hints"]["hit_rate"] == 0


def test_no_id_is_stored_where_no_row_may_be(cli, folder):
    cli(*RUN, "store_rows=false", "hints.different=[[1001,1005]]")
    assert "row 1 and row 5 (different)" in " ".join(cli(*answers([(1002, 1006)])).out.split())
    with sqlite3.connect(folder / "whichk.db") as connection:
        stored = connection.execute(
            "SELECT spec FROM requests UNION SELECT summary FROM recommendations"
        )
        assert not any('"100' in text or " 100" in text for (text,) in stored)


def test_asking_runs_none_of_the_specs_code(cli, folder):
    (folder / "plugin.py").write_text("open('ran', 'w').close()\n")
    cli(*RUN, "plugins=[plugin.py]")
    (folder / "ran").unlink()
    (folder / "plugin.py").write_text("open('ran', 'w').close()  # changed\n")
    cli(*answers())
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "sheet, words",
    [
        ({"word": "maybe"}, "Row 1 of answers.csv has the answer 'maybe'"),
        ({"word": ""}, "has no answers"),
        ({"pairs": [(1001, 7)]}, "'7', which is no clustered row"),
        ({"pairs": [(1001, 1001)]}, "one row twice"),
        ({"names": ("a", "b")}, "needs the columns id_a, id_b, answer"),
    ],
)
def test_a_bad_sheet_is_refused(cli, sheet, words):
    cli(*RUN, "recommend=false")
    assert words in cli(*answers(**sheet), status=2).err


@pytest.mark.parametrize(
    "settings, words",
    [
        (["dataset.known=nothing"], "nothing"),
        (["dataset.known=region", "recommend=false"], "recommend=true"),
        (["hints.same=[1001,1002]"], "pairs of rows"),
        (["hints.known=region"], "dataset.known"),
    ],
)
def test_bad_settings_are_refused(cli, settings, words):
    assert words in cli(*RUN, *settings, status=2).err


def test_known_rows_withdraw_no_answer(cli, table):
    table.assign(kind=table.segment.head(2)).drop(columns="segment").to_csv(
        "customers.csv", index=False
    )
    cli(*RUN, "dataset.known=kind")
    cli(*answers())
    assert "lacks the earlier answers" in cli(*RUN, "dataset.known=kind").err
    assert "3 answers" in cli("ask", "--questions", 0).err
    cli("ask", "--forget")
    assert "answers" not in cli("ask", "--questions", 0).err


def test_answers_outlast_a_merge_and_a_version_without_their_rows(cli, table):
    cli(*RUN)
    cli("merge", "whichk.db", "--db", "other.db")
    cli(*answers(MERGING[:2]))
    cli(*answers(MERGING[2:]), "--db", "other.db")
    cli("merge", "other.db")
    assert "given 3 answers" in cli("ask", "--questions", 0).out
    for rows, count in ((slice(1002, None), 2), (slice(None, 1119), 3)):
        table.loc[rows].drop(columns="segment").to_csv("customers.csv", index=False)
        cli(*RUN)
        assert f"given {count} answers" in cli("ask", "--questions", 0).out
    assert "hints=3#" in cli("list", "runs").out and "ranges" not in cli("history").err
    assert "reverses 3" in cli(*answers(word="different")).err
    assert "Withdrew 3" in cli(*answers(MERGING[:1]), "--forget").err
    assert "from 1 answer." in cli("ask", "--questions", 0).err


def test_a_series_of_kinds_goes_by_its_index(table):
    for frame in table, table.reset_index(drop=True):
        found = whichk.recommend(frame[["age", "income", "visits", "spend"]])
        named = found.refine(known=frame.segment.iloc[[5, 0]])
        assert named.hints["known"] == {0: "new", 5: "loyal"}
        assert named.refine(known={0: None}).hints["known"] == {5: "loyal"}
