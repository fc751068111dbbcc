"""HTML and SVG elements. All text goes through ElementTree, which escapes it."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element


def create_element(tag: str, *children: Element | str, **attributes: object) -> Element:
    """Return an element. In an attribute's name `_` stands for `-`, and is dropped at the end."""
    names = (name.rstrip("_").replace("_", "-") for name in attributes)
    element = Element(tag, dict(zip(names, map(str, attributes.values()), strict=True)))
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def create_table(header: Sequence[str], rows: Iterable[Sequence[Element | str]]) -> Element:
    head = create_element("tr", *(create_element("th", cell) for cell in header))
    body = (create_element("tr", *(create_element("td", cell) for cell in row)) for row in rows)
    table = create_element("table", create_element("thead", head), create_element("tbody", *body))
    return create_element("div", table, class_="scroll")
