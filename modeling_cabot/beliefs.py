"""What a captioner that refers believes a scene to hold: find, merge, judge and name."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from .backbone import map_real_views
from .boxes import box_sizes
from .configuration_cabot import FEATURE, FEATURE_COLOUR, UNKNOWN, UNKNOWN_FURNITURE, CabotCaptionerConfig
from .merging import MergedObjects, merge_sightings
from .modeling_judge import CabotJudge, Judgement, furniture_chances
from .modeling_namer import CabotNamer, Glimpses
from .modeling_perception import CabotPerception, DetectedObject, Sightings, split_sightings
from .phrasing import countable, indefinite
from .referents import FLOOR, PREDICATES, Referent
from .scene_encoders import region_views

_SUPPORTS = ("on", "in")
_WORTH_NAMING = 0.3  # of being there. Below it no name could be said, so no public model is asked.
_SURE_OF_A_DETAIL = 0.5
_MATERIAL_ADJECTIVES = {"wood": "wooden", "paper": "cardboard"}


class Belief(NamedTuple):
    """One flight's."""

    objects: list[DetectedObject]  # all that were merged, the best supported first
    said: list[int]  # those that the paragraph introduces: its furniture, and then from large to small
    referents: list[Referent]  # the same, for the writer
    view_shares: Tensor  # (objects, T): how much of the evidence for each came from each view


class BeliefEncoder(nn.Module):
    def __init__(self, config: CabotCaptionerConfig) -> None:
        super().__init__()
        self.config = config
        self.perception = CabotPerception(config.perception_config)
        self.judge = CabotJudge(config)
        self.namer = None if config.namer_config is None else CabotNamer(config.namer_config)
        self.train()

    def train(self, mode: bool = True) -> Self:
        # Beliefs are decisions, so no gradient of a paragraph's loss comes this far.
        return super().train(False).requires_grad_(False)

    def perceive(self, pixel_values: Tensor, view_mask: Tensor) -> Tensor:
        """(B, T, K, F). An open model names after merging, so each view also keeps its picture, in one flat row."""
        sightings = map_real_views(self.perception, pixel_values, view_mask)
        if self.namer is None:
            return sightings
        if pixel_values.shape[-1] != pixel_values.shape[-2]:
            raise ValueError(f"an open model needs square pictures, not {tuple(pixel_values.shape[-2:])}")
        return torch.cat([sightings.flatten(2), pixel_values.flatten(2).to(sightings.dtype)], -1)

    def weigh(self, packed: Tensor, view_mask: Tensor) -> tuple[Sightings, MergedObjects, Judgement]:
        """From packed sightings (B, T, K, F)."""
        sightings = split_sightings(packed, self.perception.config)
        used = region_views(view_mask, self.config.region_attention)
        with torch.autocast(packed.device.type, enabled=False):
            objects = merge_sightings(sightings, used, self.config.max_objects)
            return sightings, objects, self.judge(objects, sightings)

    @torch.no_grad()
    def forward(
        self, features: Tensor, view_mask: Tensor, added: Mapping[str, Sequence[str]]
    ) -> list[Belief]:
        # One flight at a time, so that no decision depends on the rest of the batch.
        return [self._believe(views, mask, added) for views, mask in zip(features, view_mask, strict=True)]

    def _believe(self, features: Tensor, view_mask: Tensor, added: Mapping[str, Sequence[str]]) -> Belief:
        config, labels = self.config, self.perception.config
        real = features[view_mask]
        width = (
            6 + len(labels.categories) + len(labels.colours) + len(labels.attributes) + labels.identity_size
        )
        packed, pictures = real.flatten(1).tensor_split([labels.sightings_per_view * width], 1)
        sightings, batch, judgement = self.weigh(
            packed.view(1, len(real), -1, width), view_mask[view_mask][None]
        )
        count = int(batch.mask.sum())
        objects = MergedObjects(*(part[0, :count] for part in batch))
        presence = judgement.presence_logits[0, :count].sigmoid()
        is_furniture = furniture_chances(batch, config)[0, :count] > 0.5
        chances, _, colours, attributes = objects.labels.split(
            [len(labels.categories), 1, len(labels.colours), len(labels.attributes)], -1
        )
        boxes = torch.einsum("otk,tkf->otf", objects.members, sightings.boxes[0])
        scores = (objects.members * sightings.scores[0]).sum(-1)  # (objects, T)

        names = list(labels.categories)
        nouns = dict(config.nouns or {})
        if self.namer is not None:
            side = round((pictures.shape[1] / 3) ** 0.5)
            glimpses = Glimpses(
                pictures.view(-1, 3, side, side), boxes, scores * (presence > _WORTH_NAMING)[:, None]
            )
            added = {**(self.namer.config.added_names or {}), **added}
            nouns = {name: [countable(words[0]), *words] for name, words in added.items()} | nouns
            opinion = dict(zip(names, chances.T, strict=True))
            names, chances = self.namer(glimpses, opinion, is_furniture, config.furniture, added)
        # Furniture is named among furniture, and small things among small things.
        chances = chances * (
            torch.tensor([name in config.furniture for name in names]).to(is_furniture)
            == is_furniture[:, None]
        )
        chances = chances / chances.sum(-1, keepdim=True).clamp(min=1e-9)
        sureness, best = (chances * chances.new_tensor([name != UNKNOWN for name in names])).max(-1)

        detected, said = [], []
        for slot in range(count):
            category, confidence = names[int(best[slot])], float(presence[slot] * sureness[slot])
            is_named = confidence > config.naming_threshold
            if not is_named and presence[slot] > config.presence_threshold:
                category = UNKNOWN_FURNITURE if is_furniture[slot] else UNKNOWN
                confidence, is_named = float(presence[slot]), True
            said += [slot] * is_named
            # Its details are those of what the crop encoder took it for, so they go with that name alone.
            agrees = (
                category == labels.categories[int(objects.labels[slot, : len(labels.categories)].argmax())]
            )
            held = [
                name
                for name, chance in zip(labels.attributes, attributes[slot].tolist(), strict=True)
                if chance > _SURE_OF_A_DETAIL and (":" not in name or (agrees and category != UNKNOWN))
            ]
            colour, box = labels.colours[int(colours[slot].argmax())], tuple(objects.boxes[slot].tolist())
            detected.append(
                DetectedObject(
                    category, colour, confidence, tuple(held), int(objects.views[slot]), box, slot + 1
                )
            )

        sizes = box_sizes(boxes).prod(-1).amax(-1)
        said.sort(key=lambda slot: (not is_furniture[slot], -float(sizes[slot])))
        targets = [0, *(1 + slot for slot in said)]
        relations = judgement.relation_logits[0][said][:, targets].sigmoid()
        referents = [
            _referent(detected[slot], nouns, _stated(relations, index, config), bool(is_furniture[slot]))
            for index, slot in enumerate(said)
        ]
        shares = scores.new_zeros(count, len(view_mask))
        shares[:, view_mask] = scores / scores.sum(-1, keepdim=True)
        return Belief(detected, said, referents, shares)


def _stated(chances: Tensor, index: int, config: CabotCaptionerConfig) -> frozenset[tuple[str, int]]:
    """One object's relations that are sure enough, and that agree with each other."""
    own = {
        (predicate, target + FLOOR): chance
        for target, row in enumerate(chances[index].tolist())
        for predicate, chance in zip(PREDICATES, row, strict=True)
        if chance > config.relation_threshold and target + FLOOR != index
    }
    # A thing has one place, on the floor or on something that was named before it.
    supports = [key for key in own if key[0] in _SUPPORTS and key[1] < index]
    holder = max(supports, key=own.__getitem__)[1] if supports else None

    def fits(predicate: str, target: int) -> bool:
        if predicate in (*_SUPPORTS, "centre_of", "edge_of"):
            return target == holder and (predicate in _SUPPORTS or target == 0)
        return target not in (holder, FLOOR)

    return frozenset(key for key in own if fits(*key))


def _referent(
    item: DetectedObject,
    nouns: Mapping[str, Sequence[str]],
    relations: frozenset[tuple[str, int]],
    is_furniture: bool,
) -> Referent:
    def detail(prefix: str) -> str | None:
        found = [name.removeprefix(prefix) for name in item.attributes if name.startswith(prefix)]
        return found[0] if len(found) == 1 else None

    material, part, colour = detail("material:"), detail(FEATURE), detail(FEATURE_COLOUR)
    return Referent(
        tuple(nouns.get(item.category, [item.category])),
        item.colour,
        relations,
        shape=detail("shape:") if is_furniture else None,
        material=_MATERIAL_ADJECTIVES.get(material, material) if material and is_furniture else None,
        feature=feature_phrase(part, colour) if part and colour and colour != item.colour else None,
    )


def feature_phrase(part: str, colour: str) -> str:
    is_plural = part.endswith("s") and not part.endswith(("ss", "lens"))
    return f"{colour} {part}" if is_plural else indefinite(f"{colour} {part}")
