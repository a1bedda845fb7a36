"""One visitor's scene and flights, and all that they can do with them. It knows nothing of the page."""

import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from datasets_etcap.errors import InputError
from datasets_etcap.simulator import MAX_VIEWS, save_scene
from datasets_etcap.simulator.episode import Task
from datasets_etcap.simulator.flight import Flight, begin_flights
from explore_and_tell.drawing.animation import save_gif
from explore_and_tell.episode_file import save_episode
from explore_and_tell.runner import fly
from spaces_demo.crew import CABOT, Crew, Report
from spaces_demo.orbit import save_orbit_model
from spaces_demo.scenes import KnownScene, as_number, numbered_scene
from spaces_demo.steering import KEYS, action_for
from spaces_demo.uploads import UploadedModel


@dataclass(eq=False)
class Trip:
    """A flight, and what has been said of it."""

    known: KnownScene
    flight: Flight
    pilot: str | None = None  # the navigator that has the controls, if one has
    own_moves: int = 0  # the visitor's, which come before the pilot's
    report: Report | None = None
    first_view: Report | None = None
    rival: Report | None = None  # CaBOT's flight from the same start

    @classmethod
    def begin(cls, known: KnownScene, task: Task, pilot: str | None = None) -> "Trip":
        return cls(known, begin_flights([task])[0], pilot)


class Visit:
    """Call `choose` first, and hold `lock` around each call and each step of a generator."""

    watched: Trip
    flown: Trip

    def __init__(self, crew: Crew, folder: Path) -> None:
        self.crew, self.folder = crew, folder
        self.lock = threading.Lock()
        self.last_seen = time.monotonic()
        self.uploaded_model: UploadedModel | None = None
        self._known: KnownScene | None = None
        self._choice: tuple[int | None, int, bool] | None = None
        self._latest: Report | None = None

    def choose(self, scene_number: object, start_number: object, lost: bool) -> None:
        """Begin again, unless these are chosen already. Without a number, the scene stays."""
        number = None if scene_number is None else as_number(scene_number, "scene")
        choice = (number, as_number(start_number or 0, "start"), lost)
        if choice == self._choice:
            return
        known = self._known if number is None else numbered_scene(number)
        if known is None:
            raise InputError("Pick a scene. One that you build is forgotten when you are away for long.")
        task = known.task(*choice[1:])
        self.watched, self.flown = Trip.begin(known, task), Trip.begin(known, task)
        self._known, self._choice, self._latest = known, choice, None

    def use_own_scene(self, known: KnownScene, start_number: object, lost: bool) -> None:
        self._known, self._choice = known, None
        self.choose(None, start_number, lost)

    def watch(self, pilot: str) -> Iterator[Trip]:
        """Yields the trip at its start, after each move, and once it is described."""
        self.watched = trip = self._fresh_trip(pilot)
        yield trip
        yield from self._finish(trip, pilot)

    def steer(self, key: str, stride: str, keep_aim: bool) -> None:
        trip = self._at_the_controls()
        trip.flight.step(action_for(KEYS[key], stride, keep_aim, trip.flight))
        trip.own_moves += 1
        trip.rival = None

    def describe(self) -> None:
        self._describe(self.flown)

    def hand_over(self) -> Iterator[Trip]:
        trip = self._at_the_controls()
        trip.pilot, trip.report, trip.rival = CABOT, None, None
        yield from self._finish(trip, CABOT)

    def compare(self) -> None:
        self._describe(self.flown)
        self.flown.rival = self._cabots_report()

    def restart(self) -> None:
        self.flown = self._fresh_trip()

    def latest_report(self) -> Report:
        """On the flight that was last described. If none was, CaBOT flies now."""
        self._latest = self._latest or self._cabots_report()
        return self._latest

    def save(self, name: str) -> Path:
        """Write one of the latest flight's files. Its path is new each time, so no browser has it cached."""
        report = self.latest_report()
        scene, episode = report.known.scene, report.episode
        path = self.folder / uuid.uuid4().hex / name
        writers = {
            "episode.gif": lambda: save_gif(path, scene, episode, report.paragraph),
            "episode.json": lambda: save_episode(path, episode, report.paragraph),
            "scene.json": lambda: save_scene(scene, path),
            "scene.glb": lambda: save_orbit_model(path, scene, episode.poses),
        }
        for earlier in self.folder.glob(f"*/{name}"):
            shutil.rmtree(earlier.parent, ignore_errors=True)
        writers[name]()
        return path

    def _fresh_trip(self, pilot: str | None = None) -> Trip:
        return Trip.begin(self.flown.known, self.flown.flight.task, pilot)

    def _at_the_controls(self) -> Trip:
        if self.flown.pilot:
            raise InputError("CaBOT has taken over this flight. Start again to fly another.")
        if self.flown.flight.done:
            raise InputError(f"A flight has at most {MAX_VIEWS} views. Describe this one, or start again.")
        return self.flown

    def _finish(self, trip: Trip, pilot: str) -> Iterator[Trip]:
        steps = fly([trip.flight], self.crew.pilots[pilot].make())
        while trip in (self.watched, self.flown):  # the visitor may have moved on since the last step
            if next(steps, None) is None or trip.flight.episode.stopped:
                self._describe(trip)
                yield trip
                return
            yield trip

    def _describe(self, trip: Trip) -> None:
        trip.report, trip.first_view = self.crew.report(trip.known, trip.flight)
        self._latest = trip.report

    def _cabots_report(self) -> Report:
        trip = self._fresh_trip()
        for _ in fly([trip.flight], self.crew.pilots[CABOT].make()):
            pass
        return self.crew.report(trip.known, trip.flight)[0]
