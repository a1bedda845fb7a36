"""What happens to a part of the download that is faulty: it stops the import, or it is left out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from datasets_etcap.errors import InputError

logger = logging.getLogger(__name__)


class FaultError(InputError):
    """Already says where it arose, so the guards around its own pass it on unchanged."""


class FaultPolicy:
    def __init__(self, skip: bool) -> None:
        self.skip = skip

    @contextmanager
    def guard(self, where: object) -> Iterator[None]:
        """Ends the block at an `InputError`, which is raised again after `where`, or else becomes a warning."""
        try:
            yield
        except FaultError:
            raise
        except InputError as error:
            if not self.skip:
                raise FaultError(f"{where}: {error} (--skip-faulty leaves it out)") from error
            logger.warning("warning: %s: %s; left out", where, error)
