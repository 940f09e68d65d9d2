"""Writing files so that each appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from justlearned.errors import JustLearnedError


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A place to write, which takes the place of `path` if all goes well."""
    if path.exists() and not path.is_file():
        raise JustLearnedError(f"{path} is not a file. Give the name of a file to write.")
    with drafts_in(path.parent) as drafts:
        yield drafts / path.name


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A folder to write in, whose files move to `folder` if all goes well."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        drafts = TemporaryDirectory(dir=folder, prefix=".draft-")
    except OSError as error:
        raise JustLearnedError(
            f"Cannot write in {folder}: {error.strerror}. Choose another folder."
        ) from None
    with drafts:
        yield Path(drafts.name)
        for draft in sorted(Path(drafts.name).iterdir()):
            draft.replace(folder / draft.name)
