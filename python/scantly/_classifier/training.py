"""The classifier's steps of the one fit."""

import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from scantly._classifier.examples import Examples, check_taught, read_classes
from scantly._classifier.features import Features, Settings
from scantly._classifier.held_out import HeldOutLabels, LastFit
from scantly._classifier.mixture import Mixture, cross_fit, fit_alone, offsets_for
from scantly._classifier.report import accuracy_report, head_report, randomness_report
from scantly._classifier.search import search
from scantly._core import classes as kernels
from scantly._ensemble.answers import Shortlist
from scantly._ensemble.fitting import Given, Known, Training, out_of_fold
from scantly._ensemble.memory import Memory, read_rejected
from scantly._ensemble.novelty import FEWEST_FOR_THRESHOLD, fit_novelty, novelty_of, remoteness
from scantly._evidence.told import Told
from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.fingerprints import row_hashes
from scantly._features.sentences import Encoders, with_sentences
from scantly._features.vectoriser import Vectoriser
from scantly._game.randomness import warn_if_biased
from scantly._game.regularizer import best_candidates, read_class_prior, uniform_over
from scantly._game.report import count_rows
from scantly._heads import class_constants as constants
from scantly._heads.game import GAP
from scantly._heads.guesses import make_room
from scantly._heads.head import Holding, Learner, Member
from scantly._heads.kernel import Kernel
from scantly._heads.pool import Inputs, Neighbours, Pool
from scantly._heads.problem import ClassProblem, ClassVisible
from scantly._heads.splits import Splits, rows_of
from scantly._labels.classes import informative
from scantly._support.runtime import Job, caller_level, thread_count
from scantly._support.validation import check_flag, check_weights

_MOST_FOR_NOVELTY = 2000


class ClassTraining(Training):
    task = "classify"
    progress = (0.15, 0.85)

    def __init__(self, model: Any, rows: Rows, given: Given, told: Told) -> None:
        super().__init__(model, rows, given, told)
        if not len(rows):
            raise ValueError("X has no rows.")
        use_names = check_flag("use_names", model.use_names)
        self._weights = check_weights(given.sample_weight, len(rows))
        candidates, vocabulary = read_classes(given.y, self._weights, model, told)
        classes = model.classes_ = vocabulary.labels
        labelled = informative(candidates)
        labels = sp.csr_matrix(candidates & labelled[:, None], dtype=np.float64)
        self._hashes = row_hashes(rows, Job(thread_count(model.n_jobs)))
        model._memory_ = None
        if (rejected := read_rejected(given.rejected, labels, classes, "class")) is not None:
            told.reject(rejected)
            trained = np.zeros(len(rows))
            model._memory_ = Memory.of(self._hashes, trained, labels, rejected, self.seed)
            left = candidates & (rejected.toarray() == 0)
            candidates = np.where(left.any(axis=1, keepdims=True), left, candidates)
            # "Any class but these" is nearly always met, so only a last class left is a label.
            labelled |= left.sum(axis=1) == 1
        counts = self._weights > 0
        self._candidates, self._sizes = candidates, count_rows(candidates[counts], labelled[counts])
        settled = labelled & counts & (candidates.sum(axis=1) == 1)
        truth = sp.csr_matrix(candidates & settled[:, None], dtype=np.float64)
        self.known = Known(truth, settled, counts & ~labelled, exclusive=True, seed=self.seed)
        if told.tree:
            known = sp.csr_matrix(candidates & (labelled & counts)[:, None], dtype=np.float64)
            self.known = self.known._replace(candidates=known)
        prior = model.class_prior
        self._proportions = None if prior is None else read_class_prior(prior, classes)
        sentences = vocabulary.sentences() if use_names and rows.texts else []
        self._named = np.flatnonzero(list(map(bool, sentences)))
        self._phrases = list(filter(None, sentences))

        examples = Examples.of(self._hashes, candidates, labelled, self._weights, self.seed)
        check_taught(classes, examples.labels, self._named, told.voted)
        units = examples.units(given.groups)
        self._splits = Splits(examples.folds(model.cv, given.groups, self.seed), units, False)
        self._examples, self.used = examples, examples.rows
        self.labels = sp.csr_matrix(uniform_over(examples.labels))
        self.labels.resize(examples.candidates.shape)

    def search(self, rows: Rows, encoders: Encoders, job: Job) -> ClassProblem:
        examples, self._encoders = self._examples, encoders
        features = Features(BlockCache(rows, encoders, job, self._phrases))
        names_optional = bool(examples.labels[:, self._named].any(axis=0).all())
        n_labelled = examples.n_labelled
        self._settings, self._optimism = search(
            features.usual(),
            list(features.changes(self.model._encoder_is_optional(), names_optional, n_labelled)),
            lambda settings: self._problem_for(features, settings, job),
            examples.testable(self._named),
            job,
        )
        self.known = self.known._replace(optimism=self._optimism)
        self._problem = self._problem_for(features, self._settings, job)
        return self._problem

    def _problem_for(self, features: Features, settings: Settings, job: Job) -> ClassProblem:
        examples, parts = self._examples, features.parts(settings)
        testimony = self.told.testimony
        shares = [part.share for part in parts]
        kernel = Kernel.of(
            [part.matrix for part in parts],
            [settings.sharpness * part.share / part.unit for part in parts],
            [part.measure for part in parts],
        )
        pooled = slice(min(len(examples), examples.room))
        blocks = Vectoriser([part.block for part in parts], np.sqrt(shares).tolist())
        pool = Pool(blocks, kernel.take(pooled), examples.rows[pooled])
        matrices = [part.matrix[: len(examples)] for part in parts]
        return ClassProblem(
            Inputs(matrices, pool, Job(job.threads), in_pool=True),
            self.labels,
            np.pad(examples.weights, (0, len(examples) - examples.n_labelled)),
            self._splits,
            self.seed,
            evidence=testimony and testimony.take(examples.rows),
            candidates=examples.candidates,
            kernel=kernel,
            named=self._named if settings.use_names else self._named[:0],
            shares=shares,
            alpha=settings.alpha,
            has_text=bool(settings.text),
            proportions=self._proportions,
        )

    def combine(self, learners: list[Learner], job: Job) -> list[Learner]:
        examples, problem = self._examples, self._problem
        folds = examples.tested(self._splits.folds, problem.named)
        # Some splitters hold a row out more than once.
        rows, firsts = np.unique(rows_of(folds), return_index=True)
        scores = np.empty((len(learners), 0, examples.n_classes), np.float32)
        if folds:
            found = out_of_fold(learners, problem, folds, Holding(width=1), job)
            scores = np.array([held.matrix for held in found]).take(firsts, axis=1)
        labels, weights = examples.labels[rows], examples.weights[rows]
        names = [learner.name for learner in learners]
        kind = "no graph" if not problem.has_graph else "text" if problem.has_text else "other"
        if kind == "text" and problem.has_meaning and examples.n_classes <= constants.FEW_CLASSES:
            kind = "few classes"
        usual = np.array([constants.USUAL_WEIGHTS[kind].get(name, 0.0) for name in names])
        prior = make_room(usual, learners), constants.WEIGHT_SPREADS[kind]
        self._mixture, logits = cross_fit(scores, labels, weights, *prior, examples.copies[rows])
        self._alone = fit_alone(scores[:1], labels, weights)
        self._held_rows, self._held_logits = rows, logits
        self.told.weigh(examples.rows[rows], logits, self._hashes)
        self._report = head_report(names, self._mixture.weights, scores, labels, weights)
        return learners

    def finish(self, members: list[Member], visible: ClassVisible, job: Job) -> None:
        model, examples, mixture = self.model, self._examples, self._mixture
        logits = mixture.logits(np.array(list(visible.scores.values()), np.float64))
        randomness = randomness_report(self._problem, logits)
        offsets = offsets_for(logits, examples.candidates, self._proportions)
        weights = mixture.weights * list(visible.scales.values())
        # The first head also tells how novel a row is.
        kept = [0, *1 + np.flatnonzero(weights[1:])]
        model._members_, model._pool_ = [members[at] for at in kept], self._problem.inputs.pool
        model._mixture_ = Mixture(weights[kept], mixture.noise, offsets)
        model._gives_log_chances_ = False
        novelty, threshold = self._fit_novelty(members[0], visible, job)
        self._remember_held_out(visible, offsets)
        self._transduce(logits + offsets, novelty, job)
        heard = self.told.held_out(examples.rows[self._held_rows], self._held_logits)
        held = self._held_rows, heard, examples.testable(self._problem.named)
        model.report_ = {
            **accuracy_report(examples, *held, self._optimism, randomness["clustering_score"]),
            **self._report,
            **randomness,
            "chosen": asdict(self._settings)
            | {"text": dict(self._settings.text), "encoders": list(self._settings.encoders)},
            "spreading": visible.notes,
            "novelty_threshold": threshold,
            "rows": self._sizes,
        }
        _warn(model.report_)

    def _fit_novelty(self, first: Any, visible: ClassVisible, job: Job) -> tuple[NDArray, Any]:
        """The novelty of the pool's rows if they have text, and what few familiar rows pass."""
        examples, inputs = self._examples, self._problem.inputs
        enough = examples.n_labelled >= FEWEST_FOR_THRESHOLD and examples.lone().mean() < 0.5
        to_pool = remoteness(inputs.neighbours)
        first_scores = visible.scores[constants.LABELS] / constants.LABEL_SCALE
        signs = [-first_scores.max(axis=1)[: len(to_pool)], np.zeros(len(to_pool)), to_pool]
        n_familiar = examples.n_labelled if enough else len(examples)
        rows = np.arange(min(len(to_pool), n_familiar, _MOST_FOR_NOVELTY))
        shares = constants.NOVELTY_SHARES["text" if self._problem.has_text else "other"]
        if shares["labelled"]:
            blocks = [X[rows] for X in inputs.blocks]
            signs[1][rows] = remoteness(Neighbours.of(blocks, first.head.ridge.kernel, job))
        terms, threshold = fit_novelty([sign[rows] for sign in signs], list(shares.values()))
        self.model._novelty_ = terms
        known = slice(0 if shares["labelled"] else None)
        return novelty_of(signs, terms)[known], threshold if enough else None

    def _remember_held_out(self, visible: ClassVisible, offsets: NDArray) -> None:
        examples, rows, held_logits = self._examples, self._held_rows, self._held_logits
        # The rows that no fold hid have the first head's own held-out scores.
        logits = self._alone.logits(visible.scores[constants.LABELS][None, : examples.n_labelled])
        logits[rows] = held_logits
        hashes, firsts = np.unique(examples.hashes[: examples.n_labelled], return_index=True)
        labels, told = examples.labels[rows], self.told
        held_logits = told.held_out(examples.rows[rows], held_logits)
        least = np.where(labels, softmax(held_logits + offsets, axis=1), 1).min(axis=1, initial=1)
        suspected = kernels.suspected_share(held_logits.astype(float), labels, self._mixture.noise)
        kept = logits[firsts].astype(np.float32)
        self.model._held_out_ = HeldOutLabels(hashes, kept, np.sort(least), suspected)
        known = np.isin(examples.of_row, rows)
        logits = told.held_out(np.flatnonzero(known), logits[examples.of_row[known]] + offsets)
        logits = self.model._allowing(logits, self._banned(known))
        ranked = self.model._top_k(logits, examples.n_classes)
        self.model._out_of_fold = Shortlist(np.flatnonzero(known), *ranked)

    def _banned(self, rows: NDArray | slice) -> Any:
        return self.model._memory_ and self.model._memory_.rejected_for(self._hashes[rows])

    def _transduce(self, logits: NDArray, novelty: NDArray, job: Job) -> None:
        """From the examples' logits. Other rows are predicted as new ones are."""
        model, of_row = self.model, self._examples.of_row
        # NaN stands for a novelty that would cost more to find than it may ever be worth.
        novelty = np.append(novelty, np.full(len(logits) - len(novelty), np.nan))[of_row]
        logits = logits[of_row]
        if len(rest := np.flatnonzero(of_row < 0)):
            needed = {stored: self._encoders[stored] for stored in model._needed_encoders()}
            rows = with_sentences(self.rows.take(rest), needed)
            logits[rest], novelty[rest] = model._outputs(rows, self._problem.has_graph)
        model._last_fit = LastFit.of(self._hashes, logits, novelty)
        logits = self.told.informed(logits)
        logits = model._allowing(logits, self._banned(slice(None))).clip(min=-1e30)
        model.transduction_ = model.classes_[best_candidates(self._candidates, logits)]


def _warn(report: dict[str, Any]) -> None:
    warn_if_biased(report)
    for name, found in report["spreading"].items():
        if found["duality_gap"] > GAP and report["heads"][name]["weight"]:
            warnings.warn(
                f"The spreading of the labels stopped with a duality gap of "
                f"{found['duality_gap']:.3g}, above {GAP}. Check class_prior, if you gave it.",
                ConvergenceWarning,
                stacklevel=caller_level(),
            )
