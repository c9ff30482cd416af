"""Every setting that the tagger chooses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    scaling: str | None = None
    """How number columns are rescaled."""
    number_share: float = 0.0
    """The share of a row's squared length that numbers get beside text."""
    separate_texts: bool = False
    """Whether each text column has its own vocabulary."""
    character_share: float = 0.0
    """The share of the text's squared length that goes to character 4-grams."""
    tag_names: bool = False
    """Whether each tag's name is also a training text for it."""
    gaussian: float = 3.0
    """The variance added to each feature, in mean squared row lengths."""
    blankout: float = 0.0
    """q / (1 − q), for a blankout rate q."""
    per_feature_noise: bool = False
    enrichment: float = 0.0
    """The tag dropout p of the enrichment; 0 means none."""

    @property
    def feature_settings(self) -> tuple[object, ...]:
        text = (self.separate_texts, self.character_share, self.tag_names)
        return (self.scaling, self.number_share, *text)
