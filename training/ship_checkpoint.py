"""Put a trained CaBOT into etcap/, under its kind's name: python training/ship_checkpoint.py runs/finished/cabot"""

import argparse
import shutil
from pathlib import Path

from safetensors.torch import load_file, save

from datasets_etcap.files import atomic_path
from explore_and_tell.checkpoint import is_for_rooms, is_open
from explore_and_tell.resources import DEFAULT_MODEL, OPEN_MODEL, ROOMS_MODEL


def ship(source: Path) -> None:
    target = ROOMS_MODEL if is_for_rooms(source) else OPEN_MODEL if is_open(source) else DEFAULT_MODEL
    target.mkdir(exist_ok=True)
    for path in source.iterdir():
        with atomic_path(target / path.name) as scratch:
            if path.suffix == ".py":
                # `trust_remote_code` needs the code beside the weights, and a link cannot go stale.
                scratch.symlink_to(Path("../../modeling_cabot") / path.name)
            elif path.suffix == ".safetensors":
                # Every version stays in git for good. They load as the float32 that the config names.
                halved = {
                    name: value.half() if value.ndim > 1 else value for name, value in load_file(path).items()
                }
                scratch.write_bytes(save(halved, {"format": "pt"}))
            else:
                shutil.copyfile(path, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    ship(parser.parse_args().source)
