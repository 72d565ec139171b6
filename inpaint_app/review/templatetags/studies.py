"""How a study's figures are written, on pages and in the terminal."""

from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.utils.safestring import SafeString

register = template.Library()


@register.filter
def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}"


@register.filter
def interval(row: dict[str, Any]) -> str:
    return "" if row["low"] is None else f"[{figure(row['low'])}, {figure(row['high'])}]"


def estimate(row: dict[str, Any]) -> str:
    return f"{figure(row['mean'])} {interval(row)}".rstrip()


@register.filter
def p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"= {value:.3f}"


@register.simple_tag
def results_css() -> SafeString:
    """For the report, which must stand alone."""
    return SafeString(Path(str(finders.find("review/results.css"))).read_text("utf-8"))
