"""Responses, from these templates and the report's."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from flask import Response, g, request, send_file
from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from ..report.cells import Rows, shown_value, write_csv
from ..report.pages.html import environment
from . import addresses
from .site import site


def page(template: str, status: int = 200, **content: Any) -> Response:
    is_admitted = "form_token" in g  # nobody else is told even the database's name
    content |= {
        "request": request,
        "form_token": g.get("form_token"),
        "database": site().name if is_admitted else "",
        "read_only": site().read_only,
    }
    text = _environment().get_template(template).render(content)
    return Response(text.encode(errors="backslashreplace"), status, mimetype="text/html")


def problem(status: int, headline: str, text: str) -> Response:
    return page("problem.html", status, headline=headline, text=text, may_pass=status in (200, 503))


def csv_download(name: str, names: Sequence[str], rows: Rows) -> Response:
    text = io.StringIO()
    write_csv(list(names), rows, text)
    return download(name, text.getvalue().encode(errors="backslashreplace"))


def download(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


@cache
def _environment() -> Environment:
    base = environment()
    assert base.loader
    own = FileSystemLoader(Path(__file__).parent / "templates")
    made = base.overlay(loader=ChoiceLoader([own, base.loader]))
    made.filters = base.filters | {"shown": shown_value}
    links = {name: getattr(addresses, name) for name in ("address", "here", "filtered")}
    made.globals = {**base.globals, **links}
    return made
