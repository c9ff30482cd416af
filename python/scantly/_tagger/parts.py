"""Which heads a tagger gets, each with its features, its settings and what is expected of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from numpy.typing import NDArray

from scantly._features.block import Block
from scantly._features.sentences import Sentences, reads_sentences
from scantly._features.stems import Stems
from scantly._features.vectoriser import Vectoriser
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Belief, Learner, Noise, Problem
from scantly._heads.literal import LiteralHead
from scantly._heads.name import NameHead
from scantly._heads.neighbourhood import KernelLearner
from scantly._heads.scoring import Member
from scantly._heads.tree import ChunkFitter, TreeLearner
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.examples import Examples
from scantly._tagger.recipe import Recipe
from scantly._tagger.tuning import Corpus, Tuner, first_recipe

# Rounded from what the calibrator learns on Cooking's and NLU++'s training rows.
_NAME, _LITERAL = Belief(12.0, 0.0, -5.0, 1.0), Belief(3.0, 0.0, -0.5, 1.0)
_LITERAL_ALONE = Belief(2.5, 2.5, -0.5, 1.0)
# The weight on the roots of their scores that the heads trained on tags share.
_TRAINED_BESIDE_NAMES = 2.0
_MEANING_NOISE, _KERNEL_NOISE = Noise(gaussian=0.5), Noise(gaussian=1.0)


@dataclass(frozen=True)
class Options:
    tree: bool | str
    kernel: bool | str
    favor_rare: bool
    encoder_is_optional: bool
    seed: int
    without: Collection[str]
    fit_chunks: ChunkFitter | None


@dataclass(frozen=True)
class Part:
    """A head that is ready to be trained."""

    name: str
    features: Vectoriser
    learner: Learner
    noise: Noise = field(default_factory=Noise)
    belief: Belief = field(default_factory=Belief)
    tuner: Tuner | None = None

    def recipe_without(self, silent: NDArray) -> Noise:
        return self.noise if self.tuner is None else self.tuner.recipe_without(silent)

    def with_recipe(self, recipe: Noise, job: Job) -> "Part":
        """The same kind of head, with another of the recipes that its tuner tried."""
        tuner = self.tuner
        if tuner is None or not isinstance(recipe, Recipe) or recipe.has_features_of(tuner.recipe):
            return replace(self, noise=recipe)
        kind = TreeLearner if isinstance(self.learner, TreeLearner) else FlatLearner
        features, learner = (
            tuner.corpus.builder.build(recipe)[0],
            kind(tuner.corpus.problem(recipe, job), job),
        )
        return replace(self, features=features, learner=learner, noise=recipe)

    def member(self) -> Member:
        noise = Noise(**{name: getattr(self.noise, name) for name in vars(Noise())})
        return Member(self.name, self.features, self.learner.final(self.noise), noise)


def choose_parts(examples: Examples, reserved: NDArray, options: Options, job: Job) -> list[Part]:
    """The heads that learn from tags come first, and the linear ones are tuned."""
    quiet, trained = Job(job.threads), []
    named = _named(examples, options, quiet)
    if named:
        # Names are rows only for the tags in use, which would tell a held-out row its own.
        options = replace(options, without={*options.without, "tag_names"})
    if beside_names := any(map(reads_sentences, named)):
        # The other heads leave so little to the words that a search of their noise gains nothing.
        options = replace(options, without={*options.without, *vars(Noise())})
    if examples.Y.nnz:
        trained = _linear(examples, reserved, options, job) + _nonlinear(examples, options, quiet)
    if not (trained or named):
        raise ValueError(
            "With no tagged row, tags can be found only by their names. That needs text in X, and "
            "a vocabulary whose labels or descriptions are words."
        )
    total = _TRAINED_BESIDE_NAMES if beside_names else Belief().root
    return [replace(part, belief=Belief(root=total / len(trained))) for part in trained] + named


def _problem(X: Matrix, examples: Examples, options: Options) -> Problem:
    shared = (examples.weights, examples.splits, options.seed, examples.rejected)
    return Problem(X, examples.Y, *shared)


def _alone(block: Block) -> Vectoriser:
    return Vectoriser([block], [1.0])


def _linear(examples: Examples, reserved: NDArray, options: Options, job: Job) -> list[Part]:
    parts: list[Part] = []
    labels = examples.names.vocabulary.labels
    shared = (examples.weights, examples.splits, reserved, options.seed, examples.rejected)
    for builder in examples.builders:
        corpus = Corpus(builder, examples.Y, labels, *shared)
        tuner = Tuner(corpus, first_recipe(builder), options.without, job)
        learner = tuner.tune("auto" if parts else options.tree, options.fit_chunks)
        name, features = (
            "words" if builder.rows.texts else "numbers",
            builder.build(tuner.recipe)[0],
        )
        parts.append(Part(name, features, learner, tuner.recipe, tuner=tuner))
    return parts


def _nonlinear(examples: Examples, options: Options, job: Job) -> list[Part]:
    """A head on the sentence vectors; without those, a kernel on the first head's columns."""
    if (vectors := examples.rows.sentences) is not None:
        features, problem = (
            _alone(Sentences(vectors.shape[1])),
            _problem(vectors, examples, options),
        )
        if options.kernel:
            return [
                Part("meaning", features, KernelLearner(problem, "cosine", job), _MEANING_NOISE)
            ]
        return [Part("meaning", features, FlatLearner(problem, job), _MEANING_NOISE)]
    if options.kernel in ("auto", False):
        return []
    builder = examples.builders[0]
    features, X = builder.build(first_recipe(builder))
    only_text = not (builder.sources or builder.rows.categories)
    problem = _problem(X, examples, options)
    learner = KernelLearner(problem, "cosine" if only_text else "euclidean", job)
    return [Part("kernel", features, learner, _KERNEL_NOISE)]


def _named(examples: Examples, options: Options, job: Job) -> list[Part]:
    rows, names, parts = examples.rows, examples.names, []
    if rows.sentences is not None and names.vectors is not None:
        head = NameHead.fit(rows.sentences, names.vectors)
        learner = head.learner(_problem(rows.sentences, examples, options), job)
        parts.append(Part("name", _alone(Sentences(len(head.weights))), learner, belief=_NAME))
    if rows.texts and (parts or names.given) and any(words := names.vocabulary.names()):
        stems = Stems.of(words, job)
        literal = LiteralHead.fit(stems.of_texts(words, job))
        learner = literal.learner(_problem(stems.transform(rows, job), examples, options), job)
        belief = _LITERAL if parts else _LITERAL_ALONE
        parts.append(Part("literal", _alone(stems), learner, belief=belief))
    return parts


def reads_names(parts: Sequence[Part]) -> bool:
    return any(part.name in ("name", "literal") for part in parts)
