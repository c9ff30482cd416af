"""Every setting that the tagger chooses for a linear head."""

from dataclasses import dataclass, replace

from scantly._features.vectoriser import FeatureSettings
from scantly._heads.head import Noise


@dataclass(frozen=True)
class Recipe(Noise, FeatureSettings):
    tag_names: bool = False
    """Whether each tag's name is also a training text for it."""

    def has_features_of(self, other: "Recipe") -> bool:
        return replace(self, **vars(Noise())) == replace(other, **vars(Noise()))
