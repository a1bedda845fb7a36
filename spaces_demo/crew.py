"""A checkpoint that all visitors share: its navigators and its captioner."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from explore_and_tell.agents import baselines
from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent
from explore_and_tell.agents.interfaces import AnyNavigator
from explore_and_tell.agents.joint import JointNavigator
from explore_and_tell.agents.rooms import RoomsAgent
from explore_and_tell.agents.scripts import RoomOrbit, Sweep
from explore_and_tell.checkpoint import load_rooms_model
from modeling_cabot import CabotModel, CabotProcessor, CabotRooms
from spaces_demo.scenes import ROOMS, TABLETOP

CABOT = "CaBOT"


class Pilot(NamedTuple):
    make: Callable[[], AnyNavigator]  # a navigator remembers its flight, so each flight gets its own
    note: str


class Crew:
    def __init__(self, model: CabotModel, processor: CabotProcessor) -> None:
        self.captioner = captioner = CabotCaptionerAgent(model, processor)
        self.is_open = model.captioner.config.namer_config is not None
        self.writing = threading.Lock()  # a tokenizer serves one thread at a time
        self.background = ThreadPoolExecutor(1)  # visitors' pictures take turns, which bounds the memory

        def cabot() -> CabotNavigatorAgent:
            return CabotNavigatorAgent(model, processor)

        self.pilots = {CABOT: Pilot(cabot, "CaBOT steers by its pictures and its past actions alone.")}
        if captioner.lists_objects:
            self.pilots["CaBOT, early stop"] = Pilot(
                lambda: JointNavigator(cabot(), captioner),
                "CaBOT steers, and stops once new views no longer change what its captioner believes.",
            )
        self.pilots |= {
            "Oracle": Pilot(baselines.OracleNavigator, "The oracle is told the way to the best viewpoint."),
            "Rule-based": Pilot(
                baselines.RuleNavigator, "The paper's rules read the true segmentation, and never stop."
            ),
            "Random": Pilot(baselines.RandomNavigator, "It moves, turns and stops at random."),
            "Still": Pilot(baselines.StillNavigator, "It stays where it starts."),
        }
        indoors = {
            CABOT: Pilot(
                lambda: RoomsAgent(self.rooms_model),
                "CaBOT goes where it has not looked, and stops when more views would not pay.",
            ),
            "Planner": Pilot(baselines.PlannerNavigator, "The planner is told where everything is."),
            "Sweep": Pilot(Sweep, "It reads no pixels, and wanders by its odometry and its bumps."),
            "Orbit": Pilot(RoomOrbit, "It reads no pixels, and makes the same moves in every room."),
        }
        self.pilots_by_world = {
            TABLETOP: self.pilots,
            ROOMS: indoors | {name: self.pilots[name] for name in ("Random", "Still")},
        }

    @cached_property
    def rooms_model(self) -> CabotRooms:
        return load_rooms_model(device=str(self.captioner.model.device))
