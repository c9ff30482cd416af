"""scikit-learn's handwritten digits."""

from sklearn.datasets import load_digits

SETS = {"digits": lambda: load_digits(return_X_y=True)}
