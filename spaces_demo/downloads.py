"""The files of a described flight."""

import shutil
import uuid
from pathlib import Path

from datasets_etcap.simulator import save_scene
from explore_and_tell.drawing.animation import save_gif
from explore_and_tell.episode_file import save_episode
from spaces_demo.orbit import save_orbit_model
from spaces_demo.visit import Visit
from spaces_demo.voice import Report

DOWNLOADS = {"episode.gif": "GIF", "episode.json": "Episode", "scene.json": "Scene"}
ORBIT = "scene.glb"


def save(visit: Visit, report: Report, name: str) -> Path:
    """Its path is new each time, so no browser has it cached, and the visitor's last of that name goes."""
    scene, episode = report.known.scene, report.episode
    path = visit.folder / uuid.uuid4().hex / name
    origin = {
        "navigator": report.flown_by,
        "captioner": report.voice.name,
        "words": report.voice.words,
        "choices": visit.settings.place,
    }
    writers = {
        "episode.gif": lambda: save_gif(path, scene, episode, report.paragraph),
        "episode.json": lambda: save_episode(path, episode, report.paragraph, origin),
        "scene.json": lambda: save_scene(scene, path),
        ORBIT: lambda: save_orbit_model(path, scene, episode.poses),
    }
    for earlier in visit.folder.glob(f"*/{name}"):
        shutil.rmtree(earlier.parent, ignore_errors=True)
    writers[name]()
    return path
