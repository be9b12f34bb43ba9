"""The report as headless Chromium shows it, at desktop and phone width."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest

import whichk

HOSTILE = "<script>document.title='ran'</script>"
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
# The report allows no script, so a page around it takes the measurements.
PROBE = """<!doctype html><meta charset="utf-8"><pre></pre>{frames}
<script>
function measure(frame) {{
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(each => each.open = true);
  return {{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    answer_bottom: page.querySelector("h1").getBoundingClientRect().bottom,
    pictures: all("img").map(each => [each.naturalWidth, each.alt]),
    scripts: all("script").length,
    addresses: all("[src], [href]").map(e => (e.src ?? e.getAttribute("href")).slice(0, 5)),
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    text: page.body.innerText,
  }};
}}
onload = () => {{
  const frames = [...document.querySelectorAll("iframe")];
  document.querySelector("pre").textContent = JSON.stringify(frames.map(measure));
}};
</script>"""


@pytest.fixture
def browse(folder):
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        assert not os.environ.get("CI"), "Chromium must be installed for continuous integration"
        pytest.skip("Chromium is not installed")

    def run(path, *options):
        root = ["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []
        line = [program, *FLAGS, *root, f"--user-data-dir={tempfile.mkdtemp(dir=folder)}", *options]
        done = subprocess.run(
            [*line, path.absolute().as_uri()], capture_output=True, timeout=120, check=True
        )
        return done.stdout.decode()

    return run


def test_reports_fit_the_screen_work_offline_and_keep_names_as_text(browse, people, folder):
    table = people.rename(columns={"age": HOSTILE, "spend": "=1+1", "idle": "w" * 200})
    table["kind"] = table.kind.replace("rich", "<img src=x>")
    for clusterer in ("kmeans", "ward"):
        settings = {"criteria": ["silhouette", "jump"], "labels": "kind", "clusterer": clusterer}
        whichk.select_k(table, range(1, 5), **settings, db="a.db", study=HOSTILE)
    whichk.Results("a.db").sql("""UPDATE runs SET dataset = '"><script>$x$'""", write=True)
    pages = [
        whichk.write_report("run.html", "a.db", run=1),
        whichk.write_report("all.html", "a.db"),
    ]
    frames = "".join(
        f'<iframe width="{width}" height="700" srcdoc="{content}"></iframe>'
        for content in (html.escape(page.read_text("utf-8")) for page in pages)
        for width in (1280, 360)
    )
    (folder / "probe.html").write_text(PROBE.format(frames=frames), "utf-8")
    shown = re.search("<pre>(.+?)</pre>", browse(folder / "probe.html", "--dump-dom"))
    measured = json.loads(html.unescape(shown[1]))
    assert len(measured) == 4
    for page in measured:
        assert (page["overflow"], page["scripts"], page["requests"]) == (0, 0, 0)
        assert page["answer_bottom"] < 400
        assert len(page["pictures"]) >= 5 and all(width and alt for width, alt in page["pictures"])
        assert all(each.startswith(("data:", "#")) for each in page["addresses"])
        assert all(
            name in page["text"] for name in (HOSTILE, "=1+1", "<img src=x>", '"><script>$x$')
        )
    opened = browse(pages[0], "--dump-dom")
    assert "<h1>3 clusters</h1>" in opened and "<title>ran" not in opened
