"""Students' files, named and packed as the learning platforms do it."""

import io
import stat
import zipfile
from collections.abc import Mapping

Files = Mapping[str, str | bytes]

# Few names, so that every class has namesakes.
NAMES = (("Zoë", "Núñez"), ("Jane", "Doe"), ("Jörg", "Groß"), ("明", "李"), ("Seán", "O'Neil"))
PLATFORMS = (
    "{compact}_{id}_{id}{upload:02}_{file}",
    "{given} {family}_{id}_assignsubmission_file/{file}",
    "HW1_{id}_attempt_2026-01-31-10-00-00_{file}",
    "{id}-2557369 - {given} {family} - Jan 31, 2026 926 AM/{file}",
    "{family}_{given}_login{id}_{id}/{file}",
)


class Link(str):
    """In `zipped`, the target of a symbolic link."""


def zipped(files: Files, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            info = zipfile.ZipInfo(name)
            if isinstance(text, Link):
                info.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(info, text, method)
    return content.getvalue()


def handed_in(student: int, files: Files, platform: int) -> Files:
    """The entries of the download that belong to the student with this id."""
    given, family = NAMES[student // len(PLATFORMS) % len(NAMES)]
    who = {"given": given, "family": family, "compact": (family + given).lower(), "id": student}
    pattern = PLATFORMS[platform % len(PLATFORMS)]
    return {
        pattern.format(**who, upload=upload, file=name): content
        for upload, (name, content) in enumerate(files.items())
    }
