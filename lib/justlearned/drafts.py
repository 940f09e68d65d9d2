"""Writing a file so that it appears whole or not at all."""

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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = TemporaryDirectory(dir=path.parent, prefix=".draft-")
    except OSError as error:
        raise JustLearnedError(
            f"Cannot write in {path.parent}: {error.strerror}. Choose another folder."
        ) from None
    with folder:
        draft = Path(folder.name, path.name)
        yield draft
        draft.replace(path)
