"""Render the templates in `templates/rater/`, which are written for Jinja.

Django's own engine takes several times as long, and a page is rendered for every judgment. The
staff's pages and the error pages extend `base.html` and `rater/base.html` too, so those two use
only the tags that both engines have. Django renders those in `questions/`, once for each study.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.template.defaultfilters import linebreaks_filter
from django.utils.safestring import SafeString, mark_safe
from jinja2 import Environment, FileSystemLoader, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

from evalsite.assets import address_of


class _AssetTag(Extension):
    """Jinja's form of the tag in `evalsite/assets.py`."""

    tags = {"asset"}

    def parse(self, parser: Parser) -> nodes.Output:
        next(parser.stream)
        name = parser.stream.expect("string").value
        return nodes.Output([nodes.TemplateData(address_of(name))])


_jinja = Environment(
    loader=FileSystemLoader(settings.TEMPLATE_FOLDERS),
    autoescape=True,
    auto_reload=False,
    extensions=[_AssetTag],
)
_jinja.filters["linebreaks"] = linebreaks_filter
_jinja.globals.clear()  # None is used, and they would be copied for each template of each page.


def render(name: str, context: Mapping[str, Any]) -> SafeString:
    """Render the rater's template with this name, such as "notices/full"."""
    return mark_safe(_jinja.get_template(f"rater/{name}.html").render(context))
