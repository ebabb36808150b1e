"""Names and times as several formats spell them, and XML in which names stay text."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tpcli.core.names import NOT_TEXT


def one_line(text: str) -> str:
    """Keep a name from starting a line of its own, and from holding what XML forbids."""
    return NOT_TEXT.sub(" ", text)


def clock_time(seconds: float, places: int = 3) -> str:
    whole, part = divmod(round(seconds * 10**places), 10**places)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{part:0{places}}"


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
