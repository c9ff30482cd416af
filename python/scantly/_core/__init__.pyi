from numpy.typing import NDArray

from . import classes as classes
from . import encoder as encoder
from . import formats as formats
from . import game as game
from . import kernel as kernel
from . import labels as labels
from . import neighbors as neighbors
from . import numbers as numbers
from . import rank as rank
from . import rmcv as rmcv
from . import tagger as tagger
from . import text as text
from . import tree as tree

__version__: str

def check_compressed(size: int, indptr: NDArray, indices: NDArray) -> bool: ...
