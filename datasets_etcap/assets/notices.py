"""Warnings about objects that are drawn again and again."""

import logging
from functools import lru_cache

logger = logging.getLogger(__name__)


@lru_cache(maxsize=4096)
def warn_once(message: str) -> None:
    logger.warning("warning: %s", message)
