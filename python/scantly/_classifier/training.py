"""One whole fit: choose the features, fit the heads, weigh them and judge the result."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._classifier.combining import Mixture, fit_mixture
from scantly._classifier.ensemble import Ensemble, novelty_signs
from scantly._classifier.examples import Examples
from scantly._classifier.features import Features
from scantly._classifier.heads import LABEL_SCALE, LABELS, Heads, Trainer
from scantly._classifier.judging import HeldOut, hold_out, judges_among, weigh
from scantly._classifier.memory import Memory, suspected_share
from scantly._classifier.report import accuracy_report, head_report
from scantly._classifier.search import search
from scantly._classifier.spreading import Neighbours
from scantly._game.choice import BIASED
from scantly._game.randomness import clustering_score
from scantly._game.regularizer import softmax_over
from scantly._heads.splits import Fold
from scantly._support.runtime import Job

_FEWEST_FOR_THRESHOLD, _MOST_FOR_NOVELTY = 20, 2000
# Among numbers, a row that suits no class well is more often between two than outside them all.
_NOVELTY_SHARES = {"text": np.array([1.0, 0.0, 1.0]), "other": np.array([0.0, 1.0, 1.0])}
_FAMILIAR = 0.95
# Up to this many anchors, scoring in float64 costs little, and a row scores alike in any batch.
_MOST_PRECISE = 3000
_BALANCING_ROUNDS = 50


class Task(NamedTuple):
    examples: Examples
    features: Features
    named: NDArray
    """The classes whose names are rows of the features."""
    units: NDArray
    folds: list[Fold]
    proportions: NDArray | None
    encoder_optional: bool
    seed: int


class Trained(NamedTuple):
    ensemble: Ensemble
    memory: Memory
    logits: NDArray
    """For every example."""
    report: dict[str, Any]


def train(task: Task, job: Job) -> Trained:
    examples, features, named = task.examples, task.features, task.named
    judges = judges_among(examples, named)
    needs_names = not examples.labels[:, named].any(axis=0).all()
    changes = features.changes(
        encoder_optional=task.encoder_optional, names_optional=not needs_names
    )
    # A class's only row would speak for the names, whatever they are worth.
    setting, optimism = search(
        features, list(changes), examples, judges, named, task.units, job.part(0, 0.15)
    )
    parts = features.parts(setting)
    trainer = Trainer(
        examples, parts, setting, named, task.units, task.proportions, job.part(0.15, 0.35)
    )
    heads = trainer.fit(np.ones(examples.n_labelled, bool), job.part(0.35, 0.45))
    names, judges = list(heads.scores), judges_among(examples, trainer.named)
    held = hold_out(trainer, task.folds, judges, names, job.part(0.45, 0.95))
    usual = np.array([trainer.usual_weights.get(name, 0.0) for name in names])
    mixture, held_logits = weigh(held, examples, usual)
    logits = mixture.logits(np.array(list(heads.scores.values()), np.float64))
    offsets = _offsets(logits, examples.candidates, task.proportions)

    kept = [at for at, name in enumerate(names) if mixture.weights[at] or name == LABELS]
    labelled = heads.labelled.model
    if len(labelled.rows) <= _MOST_PRECISE:
        labelled = replace(labelled, coefficients=labelled.coefficients.astype(np.float64))
    novelty_terms, threshold = _novelty(trainer, heads, job.part(0.95, 1))
    ensemble = Ensemble(
        blocks=[part.block for part in parts],
        labelled=labelled,
        others=[heads.others[names[at]] for at in kept[1:]],
        names=[names[at] for at in kept],
        mixture=Mixture(mixture.weights[kept], mixture.noise),
        offsets=offsets,
        pool=trainer.pool,
        pool_rows=examples.rows[: len(trainer.pool)],
        novelty_terms=novelty_terms,
    )
    clustering = _clustering(trainer, logits, task.seed)
    report = {
        **accuracy_report(examples, held, held_logits, judges, optimism, clustering),
        **head_report(examples, held, names, mixture.weights),
        "chosen": asdict(setting) | {"text": dict(setting.text)},
        "spreading": {
            name: {"objective": found.objective, "duality_gap": found.gap}
            for name, found in heads.spreads.items()
        },
        "labels_look_random": None if clustering is None else abs(clustering) <= BIASED,
        "clustering_score": clustering,
        "novelty_threshold": threshold,
    }
    memory = _remember(examples, heads, held, held_logits, offsets, mixture)
    return Trained(ensemble, memory, logits + offsets, report)


def _offsets(logits: NDArray, candidates: NDArray, proportions: NDArray | None) -> NDArray:
    """What to add to the logits, so that the examples' classes have the known proportions."""
    offsets = np.zeros(logits.shape[1])
    free = candidates.sum(axis=1) > 1
    if proportions is None or not free.any():
        return offsets
    # The labelled rows may already exceed a class's share.
    wanted = np.maximum(proportions * len(free) - candidates[~free].sum(axis=0), proportions + 1e-6)
    logits, candidates = logits[free], candidates[free]
    for _ in range(_BALANCING_ROUNDS):
        found = softmax_over(candidates, logits + offsets).mean(axis=0)
        offsets += np.log((wanted / wanted.sum() + 1e-9) / (found + 1e-9))
        offsets = np.clip(offsets - np.median(offsets), -20, 20)
    return offsets


def _novelty(trainer: Trainer, heads: Heads, job: Job) -> tuple[NDArray, float | None]:
    """Terms that put novelty in standard deviations of familiar rows, and what few of them pass."""
    n_labelled = trainer.examples.n_labelled
    enough = n_labelled >= _FEWEST_FOR_THRESHOLD and trainer.examples.lone().mean() < 0.5
    rows = np.arange(min(len(trainer.pool), _MOST_FOR_NOVELTY))[: n_labelled if enough else None]
    signs = novelty_signs(
        heads.scores[LABELS][rows] / LABEL_SCALE,
        Neighbours.of(trainer.pool.take(rows).anchors, heads.labelled.model.kernel, job),
        Neighbours(*(part[rows] for part in trainer.neighbours)),
    )
    factors = _NOVELTY_SHARES["text" if trainer.setting.text else "other"]
    factors = factors / np.maximum(signs.std(axis=0), 1e-3)
    factors /= max((signs @ factors).std(), 1)
    sums = signs @ factors
    threshold = float(np.quantile(sums, _FAMILIAR, method="higher") - sums.mean())
    return np.append(factors, -sums.mean()), threshold if enough else None


def _clustering(trainer: Trainer, logits: NDArray, seed: int) -> float | None:
    examples = trainer.examples
    if not (trainer.graphs and 0 < examples.n_labelled < len(examples)):
        return None
    labelled = np.arange(len(examples)) < examples.n_labelled
    likeliest = np.where(examples.candidates, logits, -np.inf).argmax(axis=1)
    graph = next(iter(trainer.graphs.values()))
    return clustering_score(graph, labelled, likeliest, np.random.default_rng(seed))


def _remember(
    examples: Examples,
    heads: Heads,
    held: HeldOut,
    held_logits: NDArray,
    offsets: NDArray,
    mixture: Mixture,
) -> Memory:
    # The rows that no fold hid have the labelled head's own held-out scores.
    candidates, weights = examples.labels[held.rows], examples.weights[held.rows]
    alone = fit_mixture(held.scores[:1], candidates, weights, np.array([3.0]))
    logits = alone.logits(heads.scores[LABELS][None, : examples.n_labelled])
    logits[held.rows] = held_logits
    hashes, firsts = np.unique(examples.hashes[: examples.n_labelled], return_index=True)
    chances = softmax(held_logits + offsets, axis=1)
    least = np.where(candidates, chances, 1).min(axis=1, initial=1)
    suspected = suspected_share(held_logits, candidates, mixture.noise)
    return Memory(hashes, logits[firsts].astype(np.float32), np.sort(least), suspected)
