"""The template tag `{% asset "base.css" %}`, which gives the address of one of our static files."""

from django import template
from django.template.base import Parser, TextNode, Token
from django.templatetags.static import static

register = template.Library()


def address_of(name: str) -> str:
    return static(f"evalsite/{name}")


@register.tag
def asset(parser: Parser, token: Token) -> TextNode:
    """Work the address out when the template is compiled.

    Django's own `static` tag does so for every page, which adds to the cost of each judgment.
    """
    _, quoted_name = token.split_contents()
    return TextNode(address_of(quoted_name.strip("'\"")))
