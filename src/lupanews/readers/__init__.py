"""From a file to its articles, with a fault in the place of each record that is not one."""

from lupanews.readers.files import is_url, read_articles, read_stream
from lupanews.readers.options import Options
from lupanews.readers.records import MAX_RECORD, Fault

__all__ = ["MAX_RECORD", "Fault", "Options", "is_url", "read_articles", "read_stream"]
