"""XML descriptions of recordings."""

from __future__ import annotations

from xml.etree.ElementTree import Element, ParseError

from rasterleak.files.recordings.limits import MAX_XML_TAGS
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.storage import Region


def parse_xml(request: Request, stored: Region) -> Element:
    """The root element. A document type is refused, so no entity is ever expanded."""
    from defusedxml import DefusedXmlException, ElementTree

    document = stored.read()
    if document.count(b"<") + document.count(b"=") > MAX_XML_TAGS:
        raise request.error(f"its XML has over {MAX_XML_TAGS} tags and attributes, the limit.")
    try:
        return ElementTree.fromstring(document, forbid_dtd=True)
    except DefusedXmlException as error:
        raise request.error("its XML declares a document type, which is not allowed.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise request.error(f"its XML description is broken ({error}).") from error


def text_of(root: Element, path: str) -> str | None:
    """An element's text, or None where it is missing or empty."""
    return root.findtext(path, "").strip() or None
