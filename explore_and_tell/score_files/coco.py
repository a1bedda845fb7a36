"""Rows from COCO's pair of files: a model's results, and the annotations that hold the references."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from datasets_etcap.errors import InputError
from explore_and_tell.score_files.fields import Row, plain_id
from explore_and_tell.score_files.reading import read_json


def read_coco(results: Path, annotations: Path) -> list[Row]:
    """A row for each image that has a result, in the results' order."""
    predictions, references = _captions_by_image(results), _captions_by_image(annotations)
    crowded = max(predictions, key=lambda image: len(predictions[image]))
    if len(predictions[crowded]) > 1:
        raise InputError(
            f"{results}, image_id {crowded}: has several captions; give the results first, one per image"
        )
    rows = []
    for image, captions in predictions.items():
        place = f"{results}, image_id {image}"
        if image not in references:
            raise InputError(f"{place}: has no references in {annotations}")
        rows.append(Row(place, {"prediction": captions[0], "references": references[image]}))
    return rows


def _captions_by_image(path: Path) -> dict[str, list[Any]]:
    content = read_json(path)
    entries = content.get("annotations", [content]) if isinstance(content, dict) else content
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path}: holds no list of COCO captions")
    captions = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or not {"image_id", "caption"} <= entry.keys():
            raise InputError(f"{path}, row {number}: a COCO caption needs image_id and caption")
        image = entry["image_id"]
        if type(image) not in (int, float, str) or not plain_id(image):
            raise InputError(f"{path}, row {number}: image_id must be a number or text, not {image!r:.40}")
        if isinstance(image, float) and not abs(image) < 2**53:
            raise InputError(f"{path}, row {number}: image_id {image} has lost digits; save the ids as text")
        captions[plain_id(image)].append(entry["caption"])
    return captions
