"""Draws pictures with Kubric. Runs in Kubric's own environment, so it imports nothing of datasets_etcap.

Each line on stdin is a JSON request, and each is answered by one JSON line on stdout.
"""

import json
import os
import sys
import time
import types
from typing import Any

import numpy as np


def import_stage() -> Any:
    # Kubric imports TensorFlow only to copy and open files, which plain Python does as well.
    os.environ["EPATH_USE_TF"] = "0"
    tensorflow: Any = types.ModuleType("tensorflow")
    tensorflow.io = types.SimpleNamespace(gfile=types.SimpleNamespace(GFile=open))
    sys.modules["tensorflow"] = tensorflow
    from stage import BlenderStudio

    return BlenderStudio


def main() -> None:
    # Blender prints its progress to stdout, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    stage_class = import_stage()
    stage, staged_file = None, None
    for line in sys.stdin:
        request = json.loads(line)
        if stage is None or request["scene"] != staged_file:
            stage, staged_file = stage_class(request["scene"]), request["scene"]
        began = time.process_time()
        np.savez(request["out"], **stage.draw(request["pose"], request["size"], request["samples"]))
        reply = {"cpu_seconds": time.process_time() - began, "device": stage.device}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
