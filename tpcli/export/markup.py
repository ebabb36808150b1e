"""Building XML, so that names stay text."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tpcli.export.text import one_line


def add(parent: Element, path: str, /, **attributes: object) -> Element:
    """Append a chain of elements such as `media/video`, and return the last, which takes the attributes."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib = {name: one_line(str(value)) for name, value in attributes.items()}
    return parent


def fill(parent: Element, /, **texts: object) -> Element:
    """Append an element for each text, and return the parent."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = one_line(str(text))
    return parent


def document(root: Element, doctype: str) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {doctype}>\n{tostring(root, "unicode")}\n'
