"""GAME: classification from missing, ambiguous and unhelpfully chosen labels."""

from scantly._game.bound import game_bound
from scantly._game.classifier import GAMEClassifier
from scantly._game.classifier_cv import GAMEClassifierCV

__all__ = ["GAMEClassifier", "GAMEClassifierCV", "game_bound"]
