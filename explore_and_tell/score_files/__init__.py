"""Reading the files that `cabot score` is given, as people really save them."""

from explore_and_tell.score_files.coco import read_coco
from explore_and_tell.score_files.fields import Row
from explore_and_tell.score_files.reading import read_json, read_rows

__all__ = ["Row", "read_coco", "read_json", "read_rows"]
