"""The objects that an agent remembers. Sightings that agree in place and looks become one object."""

from dataclasses import dataclass, fields

import numpy as np

from .configuration_rooms import CabotRoomsConfig

_TINY = 1e-6
_PLACES_NEARBY = 0.5  # cubic metres in which another object could as well have been
_FURNITURE_SLACK = 3.0
_FARTHEST_MATCH = 2.5  # metres


@dataclass
class Tracks:
    """A row for each object. All but the first three are sums over its sightings, weighted by their realness."""

    views: np.ndarray  # (N,) of sets of view numbers
    best: np.ndarray  # (N,): the chance that its surest sighting shows an object
    missed: np.ndarray  # (N,): how many views should have shown it, and did not
    weight: np.ndarray  # (N,)
    precision: np.ndarray  # (N, 3, 3)
    pull: np.ndarray  # (N, 3): precision times place
    log_sizes: np.ndarray  # (N, 2): half its longest level side, and half its height
    log_names: np.ndarray  # (N, categories)
    colours: np.ndarray  # (N, colours)
    attributes: np.ndarray  # (N, attributes)
    identity: np.ndarray  # (N, identity_size)

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: np.ndarray) -> "Tracks":
        return Tracks(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: "Tracks") -> "Tracks":
        return Tracks(
            *(np.concatenate([getattr(self, each.name), getattr(other, each.name)]) for each in fields(self))
        )

    def merged(self, kept: int, absorbed: int) -> "Tracks":
        """Without the row `absorbed`, which is added to the row `kept`."""
        copy = self[np.arange(len(self))]
        for field in fields(self)[3:]:
            getattr(copy, field.name)[kept] += getattr(self, field.name)[absorbed]
        copy.views[kept] = self.views[kept] | self.views[absorbed]
        copy.best[kept], copy.missed[kept] = (
            self.best[[kept, absorbed]].max(),
            self.missed[[kept, absorbed]].min(),
        )
        return copy[np.arange(len(self)) != absorbed]

    @property
    def places(self) -> np.ndarray:
        return np.linalg.solve(self.precision, self.pull[..., None])[..., 0]

    @property
    def sizes(self) -> np.ndarray:
        return np.exp(self.log_sizes / self.weight[:, None])

    def names(self, config: CabotRoomsConfig) -> np.ndarray:
        """(N, categories): the chance of each, if it is there."""
        weight = self.weight[:, None]
        logits = self.log_names / np.minimum(weight, weight**config.name_damping)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)

    def presence(self, config: CabotRoomsConfig) -> np.ndarray:
        """(N,): the chance that it is there."""
        best = self.best.clip(0.02, 0.98)
        log_odds = (
            config.presence_bias
            + config.presence_best_weight * np.log(best / (1 - best))
            + config.presence_count_weight * np.log(self.weight / best)
            - config.presence_miss_weight * self.missed
        )
        return 1 / (1 + np.exp(-log_odds))


def with_sightings(known: Tracks, sightings: Tracks, config: CabotRoomsConfig) -> Tracks:
    """The likeliest pair is joined first. A joined object may then turn out to be a third as well."""
    tracks = known + sightings
    is_new = np.arange(len(tracks)) >= len(known)
    while is_new.any():
        places = tracks.places
        is_near = np.linalg.norm(places[:, None] - places, axis=-1) < _FARTHEST_MATCH
        first, second = np.nonzero(np.triu(is_near & (is_new[:, None] | is_new), 1))
        odds = _match_odds(tracks, first, second, config)
        if not (odds > 0).any():
            break
        kept, absorbed = first[odds.argmax()], second[odds.argmax()]  # so they stay in order of discovery
        is_new[kept] = True
        tracks, is_new = tracks.merged(kept, absorbed), np.delete(is_new, absorbed)
    return tracks


def _match_odds(
    tracks: Tracks, first: np.ndarray, second: np.ndarray, config: CabotRoomsConfig
) -> np.ndarray:
    """For each pair of rows, the log odds that they are one object."""

    def agreement(vectors: np.ndarray) -> np.ndarray:
        return (vectors[first] * vectors[second]).sum(axis=1)

    names, places = tracks.names(config), tracks.places
    is_furniture = names @ np.array([name in config.furniture for name in config.categories])
    slack = config.place_slack * (1 + (_FURNITURE_SLACK - 1) * is_furniture)
    doubt = np.linalg.inv(tracks.precision) + slack[:, None, None] ** 2 * np.eye(3)
    both, apart = doubt[first] + doubt[second], places[first] - places[second]
    squared = (apart * np.linalg.solve(both, apart[..., None])[..., 0]).sum(axis=-1)
    # Student's t with four degrees of freedom: now and then a sighting is far off.
    room = _PLACES_NEARBY * (1 + _FURNITURE_SLACK**2 * is_furniture[first])
    by_place = np.log(room / 15.7) - 0.5 * np.linalg.slogdet(both)[1] - 3.5 * np.log1p(squared / 4)

    identities = tracks.identity / (np.linalg.norm(tracks.identity, axis=1, keepdims=True) + _TINY)
    in_one_view = [
        not own.isdisjoint(other)
        for own, other in zip(tracks.views[first], tracks.views[second], strict=True)
    ]
    # One view may box one object twice, but then the two overlap.
    half_lengths = tracks.sizes[:, 0]
    gap = (np.linalg.norm(apart, axis=1) / (half_lengths[first] + half_lengths[second]) - 1).clip(0)
    return (
        config.match_bias
        + config.match_place_weight * by_place
        + config.match_name_weight * np.log(0.15 + 5 * agreement(names))
        + config.match_colour_weight * np.log(0.1 + 3 * agreement(tracks.colours / tracks.weight[:, None]))
        + config.match_identity_weight * (agreement(identities) - 0.7)
        - (config.match_same_view_penalty + config.match_gap_penalty * gap) * np.array(in_one_view)
        - 10 * (is_furniture[first] - is_furniture[second]) ** 2
    )
