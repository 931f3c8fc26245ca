"""RSS, Atom, WordPress exports and NewsML-G2."""

from lupanews.readers.xml.formats import read_xml

__all__ = ["read_xml"]
