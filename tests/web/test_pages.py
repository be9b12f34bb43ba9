"""Each job in a real browser, with the command line as the witness."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import store
from playwright.sync_api import expect

import whichk
from support import customers
from whichk.report import style
from whichk.report.plots.curves import draw_curve
from whichk.web import choices

JSON = ("--format", "json")
HOSTILE = "<img src=x onerror=document.title=1>"


def column(page, place):
    return [
        text.strip() for text in page.locator(f".listing td:nth-child({place})").all_inner_texts()
    ]


def test_runs_are_filtered_sorted_paged_and_bookmarked(db, visit):
    for seed in range(52):
        store(
            db,
            "many",
            f"set{seed % 2}",
            {"a": 2 + seed % 2},
            seed=seed,
            status="unfinished" if seed == 51 else "done",
        )
    store(db, "other", "set0", {"a": 2})
    page = visit()
    expect(page.locator("tr", has_text="many")).to_contain_text("51 of 52")
    page.get_by_role("link", name="many").click()
    assert column(page, 1) == [str(number) for number in range(52, 2, -1)]
    expect(page.locator("tr").nth(1)).to_contain_text("unfinished")
    page.keyboard.press("n")
    expect(page.locator(".pager")).to_contain_text("51 to 52 of 52")
    page.get_by_label("Where").fill("dataset=set1 seed<9")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("where=dataset"))
    page.get_by_role("link", name="Seed").click()
    page.goto(page.url)
    assert column(page, 1) == ["2", "4", "6", "8"]
    assert all("k = 3" in row for row in page.locator("tr").all_inner_texts()[1:])


def test_studies_are_sorted_either_way(serve):
    for study in ("study_b", "study_c", "study_a"):
        store("whichk.db", study, "d", {"a": 2})
    server = serve()
    for order, expected in ("study", "abc"), ("-study", "cba"):
        shown = re.findall(r"<b>study_(.)</b>", server.request(f"/?sort={order}").text)
        assert "".join(shown) == expected


def test_each_link_on_a_curve_is_centred_on_its_k():
    found = whichk.select_k(customers(), range(2, 7), criteria="silhouette")
    [curve] = choices.curves(found.findings)
    figure, axes = style.small()
    draw_curve(axes, curve.panel, found.findings.answer())
    points = axes.transData.transform(axes.lines[0].get_xydata())[:, 0] / figure.bbox.width
    assert [zone.left + zone.width / 2 for zone in curve.zones] == pytest.approx(points)


def test_a_click_shows_a_partition_which_is_named_and_downloaded(cli, shop, visit):
    shop()
    page = visit()
    page.goto(f"{page.origin}/runs/1")
    expect(page.locator("h1")).to_have_text("shop: 4 clusters")
    page.locator(".zones").first.get_by_title("k = 2").click()
    expect(page.locator("article")).to_have_count(2)
    expect(page.locator(".shown")).to_contain_text("No criterion picks it")
    page.keyboard.press("]")
    expect(page.locator("article")).to_have_count(3)
    page.get_by_label("Name of cluster 1").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("article").nth(1)).to_contain_text(HOSTILE)
    for card, record in zip(
        page.locator("article").all_inner_texts(), cli("profile", "--k", 3, *JSON).records
    ):
        assert f"{record['size']} rows" in card and f"stability {record['stability']:.2f}" in card
    for link, line in ("Labels", ["labels", "-o", "a.csv"]), ("Report", ["report", "-o", "a.html"]):
        with page.expect_download() as download:
            page.get_by_role("link", name=link, exact=True).click()
        cli(*line, "--k", 3)
        assert download.value.path().read_bytes() == Path(line[-1]).read_bytes()
    page.locator("figcaption", has_text="silhouette").get_by_role("link").click()
    expect(page.locator("article")).to_have_count(4)
    page.get_by_role("navigation", name="Recommended").get_by_role("link", name="k = 4").click()
    assert "level=" in page.url and page.title().startswith("shop: 4 clusters")


def test_two_runs_and_a_study(cli, shop, visit):
    shop("-m", "clusterer=kmeans,average", "recommend=false")
    page = visit()
    page.get_by_role("link", name="Runs", exact=True).first.click()
    for number in (1, 2):
        page.get_by_label(f"Tick run {number}").check()
    page.get_by_role("button", name="side by side").click()
    page.wait_for_url(re.compile("diff"))
    items = [each["item"] for each in cli("diff", 2, 1, *JSON).records]
    assert [
        text.strip() for text in page.locator("tr:not(.part) td:first-child").all_inner_texts()
    ] == items
    page.get_by_role("link", name="Solutions").click()
    [best, *_] = cli("solutions", *JSON).records
    expect(page.locator(".listing a").first).to_have_text(str(best["run_id"]))
    page.get_by_role("link", name="Criteria").click()
    page.get_by_label("Grouped by").fill("clusterer")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("by=clusterer"))
    records = cli("compare", "--by", "clusterer", *JSON).records
    assert [*zip(column(page, 1), column(page, 2))] == [
        (r["clusterer"], r["criterion"]) for r in records
    ]


def test_keys_answer_questions_and_the_picture_follows(cli, visit):
    corners = np.array([[0, 0], [0, 7], [30, 0], [30, 7]]).repeat(30, axis=0)
    table = pd.DataFrame(
        corners + np.random.default_rng(0).normal(size=(120, 2)), columns=["x", "y"]
    )
    table.round(2).to_csv("corners.csv", index=False)
    cli("run", "corners.csv", "criteria=[]")
    page = visit()
    page.goto(f"{page.origin}/runs/1/questions")
    first = page.locator("figure img").get_attribute("src")

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    expect(page.get_by_role("status")).to_contain_text("k = 4")
    press("k")
    for _ in range(5):
        left, right = map(float, page.locator("tr").nth(1).inner_text().split()[1:])
        press("s" if abs(left - right) < 15 else "d")
    expect(page.get_by_role("status")).to_contain_text("k = 2")
    assert page.locator("figure img").get_attribute("src") != first
    press("u")
    assert (
        "4 answers" in page.get_by_role("status").inner_text() and "4 answers" in cli("labels").err
    )


def test_the_solutions_page_says_once_how_it_ranks(cli, serve):
    two_answers = "criteria=[silhouette,calinski_harabasz]"
    cli("run", "-m", "dataset=iris", "clusterer=kmeans,ward", two_answers, "recommend=false")
    assert serve().request("/solutions").text.count("They are ranked by") == 1


def test_an_imported_partition_keeps_the_case_of_its_name(cli, serve):
    customers().rename(columns={"segment": "CRM_Segment"}).to_csv("shop.csv", index=False)
    cli("run", "shop.csv", "partitions=CRM_Segment", "criteria=silhouette", "recommend=false")
    assert "<h2>4 clusters in CRM_Segment</h2>" in serve().request("/runs/1").text


def test_an_example_query_runs_and_downloads(visit):
    store("whichk.db", "it's", "d", {"a": 2, "b": 2})
    page = visit()
    page.get_by_role("link", name="SQL").click()
    page.get_by_role("link", name="How many criteria vote").click()
    assert column(page, 3) == ["2"]
    page.get_by_label("Query").fill("SELECT criterion FROM v_picks ORDER BY 1")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text().split() == ["criterion", *column(page, 1)]


def test_pages_fit_a_phone_and_keep_text_as_text(visit):
    table = customers().rename(columns={"spend": HOSTILE, "income": "w" * 200})
    table.to_csv("t.csv", index=False)
    for clusterer in ("kmeans", "ward"):
        settings = {"clusterer": clusterer, "criteria": ["jump"], "dataset": {"name": HOSTILE}}
        whichk.select_k("t.csv", range(1, 5), **settings, db="whichk.db", study=HOSTILE)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (
        "",
        "runs",
        "runs/1",
        "runs/1/questions",
        "diff?run=1&run=2",
        "solutions",
        "criteria",
        "sql?q=SELECT+*+FROM+v_runs",
    ):
        assert page.goto(f"{page.origin}/{path}").status == 200
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert not page.locator("img[src=x]").count(), path
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text("Skip to the content")
