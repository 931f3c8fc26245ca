"""The topology's jar, made without lein: this package, under `resources/`."""

from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

PACKAGE = Path(__file__).parents[1]


def topology_jar() -> bytes:
    jar = BytesIO()
    with ZipFile(jar, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(PACKAGE.rglob("*")):
            name = file.relative_to(PACKAGE.parent)
            if file.is_file() and "__pycache__" not in name.parts:
                archive.write(file, "resources" / name)
    return jar.getvalue()
