"""The autograder zip for Gradescope: two scripts, the course, a secret seed and gradeck itself."""

import sys
import zipfile
from contextlib import suppress
from importlib.metadata import packages_distributions, requires
from importlib.util import find_spec
from pathlib import Path

import gradeck
from cards.files import replacing
from gradeck.errors import UserError
from gradeck.workspace import files_below
from grader.course.folder import Course

_SCRIPTS = Path(__file__).with_name("scripts")
_PACKAGES = ("cards", "gradeck", "grader")


def write_autograder(course: Course, exercises: tuple[str, ...], seed: int, output: Path) -> None:
    if output.exists() and not _is_autograder(output):
        raise UserError(f"{output} is not an autograder of gradeck's. Give -o another name.")
    files = {
        **_below(course.root, ("exercises", "solutions"), "course"),
        **_below(Path(gradeck.__file__).parents[1], _PACKAGES, "lib"),
        "requirements.txt": _requirements(course),
        "exercises.txt": "\n".join(exercises).encode(),
        "seed.txt": str(seed).encode(),
    }
    scripts = {path.name: content for path, content in files_below(_SCRIPTS).items()}
    with replacing(output) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in {**scripts, **files}.items():
            if not name.startswith("lib/gradeck/builtin/"):
                entry = zipfile.ZipInfo(name)
                entry.create_system = 3  # Unix, or the modes would be ignored
                entry.external_attr = (0o100700 if name in scripts else 0o100600) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _is_autograder(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, IsADirectoryError), zipfile.ZipFile(path) as archive:
        return {"seed.txt", "lib/gradeck/__init__.py"} <= set(archive.namelist())
    return False


def _below(root: Path, folders: tuple[str, ...], prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{folder}/{path.as_posix()}": content
        for folder in folders
        for path, content in files_below(root / folder).items()
    }


def _requirements(course: Course) -> bytes:
    lines = [line for line in requires("gradeck") or () if "extra ==" not in line]
    if find_spec("scipy"):  # answers that use it pass here, so they must pass there
        lines.append("scipy")
    packages = packages_distributions()
    for library in course.settings.get("libraries", ()):
        name = library.partition(".")[0]
        if name not in sys.stdlib_module_names:
            lines += packages.get(name, [name])  # `sklearn` is installed as scikit-learn
    own = course.root / "requirements.txt"
    return "\n".join([*lines, own.read_text("utf-8-sig") if own.is_file() else ""]).encode()
