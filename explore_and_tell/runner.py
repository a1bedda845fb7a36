"""The one episode runner, behind the command line, evaluation, on-policy training and the demo."""

from collections.abc import Iterator, Sequence

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.episode import Episode, Task
from datasets_etcap.simulator.flight import Flight, begin_flights, step_flights
from datasets_etcap.simulator.movement import Rules
from explore_and_tell.agents.interfaces import AnyNavigator, Observation, PrivilegedNavigator


def run_episodes(
    tasks: Sequence[Task],
    navigator: AnyNavigator,
    rules: Rules = "physical",
    renderer: str = "fast",
    size: int = IMAGE_SIZE,
) -> list[Episode]:
    """Fly all the tasks as one batch, each until it stops or has used its views."""
    flights = begin_flights(tasks, rules, renderer, size)
    for _ in fly(flights, navigator):
        pass
    return [flight.episode for flight in flights]


def fly(flights: Sequence[Flight], navigator: AnyNavigator) -> Iterator[list[Flight]]:
    """Let a navigator finish the flights, which may be begun. After each step, yields those that took it."""
    navigator.reset()
    while active := {slot: flight for slot, flight in enumerate(flights) if not flight.done}:
        if isinstance(navigator, PrivilegedNavigator):
            actions = navigator.steer(list(active.values()))
        else:
            actions = navigator.select_actions(
                [
                    Observation(slot, tuple(flight.episode.pictures), tuple(flight.episode.actions))
                    for slot, flight in active.items()
                ]
            )
        if not hasattr(actions, "__len__") or len(actions) != len(active):
            raise InputError(
                f"{type(navigator).__name__} must answer with one action for each of {len(active)} episodes"
            )
        step_flights(list(active.values()), actions)
        yield list(active.values())
