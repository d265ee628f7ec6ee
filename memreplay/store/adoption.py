"""After `git init` in a plain folder, the project's private files belong in the repository's git folder."""

import os
import shutil
from pathlib import Path

from eventlog.errors import StorageError
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places


def adopt_private_files(places: Places) -> None:
    """Any number may do this at once: nobody removes a file before they have seen every one arrive."""
    if not places.top or not os.path.isdir(old := places.folder_without_git):
        return
    for file in [Path(folder, name) for folder, _, names in os.walk(old) for name in names]:
        target = places.clone_folder / file.relative_to(old)
        try:
            if not target.exists():
                write_whole(target, file.read_bytes(), durable=True)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise StorageError(
                f"Cannot move your private memories from {old} to {places.clone_folder}: {error.strerror}.",
                "Nothing is lost. Free some space or fix the permissions, then try again.",
            ) from error
    shutil.rmtree(old, ignore_errors=True)
