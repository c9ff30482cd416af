"""What "auto" chooses for a sheet, with the real models."""

import csv
import pickle
import shutil
from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import scantly
from scantly import Classifier, Review, Tagger
from scantly._encoder import EncoderUnavailable, auto, choose, hub
from scantly._encoder.defaults import E5, MINILM, MINILM_ONNX, MULTILINGUAL
from scantly._encoder.language import language_of
from scantly._encoder.trial import gains

THINGS = ["camera", "battery", "hotel", "pizza", "laptop", "concert", "novel", "jacket"]
VERDICTS = {
    "positive": ["exceeded my hopes", "is a delight", "was worth every penny", "works a treat"],
    "negative": ["let me down badly", "is a nightmare", "was a waste of money", "fell apart"],
}
REVIEWS = [
    (f"{start} the {thing} {verdict}", tone)
    for start, thing in product(["Honestly,", "I must say that"], THINGS)
    for tone, verdicts in VERDICTS.items()
    for verdict in verdicts
]
ENGLISH, TONES = map(list, zip(*REVIEWS, strict=True))
SUBJECTS = {
    "Sport": ["Die Mannschaft gewann das Endspiel", "Der Läufer brach den Weltrekord"],
    "Wetter": ["Ein schweres Gewitter zog über die Stadt", "Es schneite ohne Unterbrechung"],
}
TIMES = ["gestern Abend", "am frühen Morgen", "nach langem Warten", "zum ersten Mal seit Jahren"]
GERMAN = [
    f"{text}, und zwar {time}." for own in SUBJECTS.values() for text in own for time in TIMES
]


def chosen(texts, labels=None):
    labels = [None] * len(texts) if labels is None else labels
    names = sorted(set(labels) - {None})
    Y = sp.csr_matrix(np.array([[label == name for name in names] for label in labels], bool))
    return choose(texts, Y, 1, False)


def column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


@pytest.fixture
def only(monkeypatch):
    """Takes the network away, and leaves these models on disk. It gives the attempted downloads."""

    def leave(*models):
        for model in models:
            hub.fetch_named(model.name, model.revision, model.files)
        held, asked = hub.held, []

        def download(name, revision, names):
            asked.append(name)
            raise EncoderUnavailable(f"The encoder {name!r} could not be downloaded.")

        names = [model.name for model in models]
        monkeypatch.setattr(hub, "held", lambda name, at: held(name, at) if name in names else None)
        monkeypatch.setattr(hub, "_download", download)
        return asked

    return leave


def test_languages():
    assert language_of(ENGLISH) == language_of([]) == ("English", True)
    assert language_of(GERMAN) == ("German", False)
    assert language_of(["今天的比赛非常精彩", "明天会下大雨"]) == ("Mandarin", False)
    assert language_of(ENGLISH[:64] + GERMAN) == ("mixed", True)
    assert language_of(ENGLISH + GERMAN[:1]).name == "English"
    assert language_of([f"XK-{at * 7919}/QZ\udce9" for at in range(300)]).name == "English"


@pytest.mark.parametrize(
    ("sheet", "name", "language"),
    [
        ("cards-may", "Description", "English"),
        ("products", "Product", "English"),
        ("job-titles", "text", "English"),
        ("sms-spam", "text", "English"),
        ("tweets-es", "text", "Spanish"),
        ("topics-ar", "text", "Arabic"),
    ],
)
def test_names_and_slang_are_no_foreign_language(data_dir, sheet, name, language):
    texts = list(dict.fromkeys(column(data_dir / "sheets" / f"{sheet}.csv", name)))
    assert language_of(texts).name == language


def test_the_trial_credits_the_encoder_that_sees_the_labels():
    rng = np.random.default_rng(0)
    Y = np.eye(3)[rng.integers(3, size=150)]
    noise, telling = rng.normal(size=(2, 150, 20))
    telling[:, :3] += 4 * Y
    useless, useful = gains([noise, telling], Y)
    assert useless.mean < 0 < 5 * useful.error < useful.mean


def test_with_too_few_labelled_rows_for_a_trial(monkeypatch):
    many = ENGLISH[:25], list(range(25))
    assert chosen(ENGLISH).report["chosen"] == [E5.name, MINILM.name]
    assert chosen(*many).report["chosen"] == [MINILM.name, E5.name]
    monkeypatch.setattr(auto, "_SMALL_SHEET", 0)
    assert chosen(ENGLISH).report["chosen"] == [E5.name, MINILM.name]
    assert chosen(*many).report["chosen"] == [MINILM.name]


def test_a_small_sheet_of_many_topics_gets_both(data_dir):
    texts, labels = (column(data_dir / "banking77/train_5.csv", name) for name in ("text", "label"))
    assert chosen(texts, labels).report["chosen"] == [MINILM.name, E5.name]


def test_the_rows_that_wait_for_tags_count_toward_the_language():
    tags = [[tone] for tone in TONES[:32]] + [[]] * len(GERMAN)
    model = Tagger(encoder="auto").fit(ENGLISH[:32] + GERMAN, tags, list(map(len, tags)))
    assert model.report_["encoder_choice"]["chosen"] == [MULTILINGUAL.name]


def test_a_large_sheet_gets_only_what_earns_its_time(data_dir, monkeypatch):
    monkeypatch.setattr(auto, "_SMALL_SHEET", 0)
    for path, wanted in [("sheets/product-reviews.csv", E5), ("banking77/train_5.csv", MINILM)]:
        texts, labels = (column(data_dir / path, name) for name in ("text", "label"))
        assert chosen(texts[:300], labels[:300]).report["chosen"] == [wanted.name]


def test_tone_from_a_few_labels_and_a_model_with_two_encoders(tmp_path):
    y = [tone if at % 17 == 0 else None for at, tone in enumerate(TONES)]
    model = Classifier().fit(ENGLISH, y)
    assert np.mean(model.transduction_ == TONES) > 0.95
    assert model.report_["encoders"][0] == {
        "name": E5.name,
        "revision": E5.revision,
        "precision": "int8",
        "prompt": "query: ",
    }
    summary = model.report_["encoder_choice"]["summary"]
    assert summary == "Chose e5-small-v2 and all-MiniLM-L6-v2 for English text."
    new = ["The soup was superb", "The soup was dreadful"]
    assert model.predict(new).tolist() == ["positive", "negative"]

    model.save(tmp_path / "model")
    # Its vectors alone would take this much in float32.
    assert (tmp_path / "model").stat().st_size < len(ENGLISH) * 2 * 384 * 4 / 2
    copy = shutil.copytree(hub.held(MINILM.name, MINILM.revision).folder, tmp_path / "copy")
    loaded = [scantly.load(tmp_path / "model", given) for given in (None, "auto", copy, [copy])]
    for again in [*loaded, pickle.loads(pickle.dumps(model))]:
        assert_array_equal(again.predict_proba(new), model.predict_proba(new))
    with pytest.raises(ValueError, match="other weights"):
        scantly.load(tmp_path / "model", MINILM_ONNX.name)


@pytest.mark.filterwarnings("ignore:There are too few")
def test_every_front_door_reads_german(tmp_path):
    tags = [["Sport"], *[[]] * 14, ["Wetter"]]
    classes = [next(iter(own), None) for own in tags]
    new = ["Der Torwart hielt den Elfmeter", "Morgen wird es regnen"]
    weights = list(map(len, tags))
    for model in (
        Classifier().fit(GERMAN, classes),
        Tagger(encoder="auto").fit(GERMAN, tags, weights),
    ):
        assert model.report_["encoder"] == MULTILINGUAL.name
        assert model.predict_top_k(new, 1)[0].ravel().tolist() == ["Sport", "Wetter"]
    review = Review(GERMAN, classes, task="classify")
    assert review.model.report_["encoder_choice"]["language"] == "German"
    review.model.save(tmp_path / "model")
    loaded = scantly.load(tmp_path / "model")
    assert (loaded.encoder, loaded.predict(new).tolist()) == ("auto", ["Sport", "Wetter"])


@pytest.mark.parametrize(
    ("on_disk", "texts", "used"),
    [
        ([MINILM], ENGLISH, [MINILM]),
        ([MINILM_ONNX], ENGLISH, [MINILM_ONNX]),
        ([MINILM], ENGLISH[:64] + GERMAN, [MINILM]),
        ([MINILM, E5], GERMAN, []),
        ([], ENGLISH, []),
    ],
)
def test_with_no_network_what_is_on_disk_serves_if_it_fits(only, capsys, on_disk, texts, used):
    asked = only(*on_disk)
    capsys.readouterr()
    with pytest.warns(UserWarning, match="Going on with.*could not be downloaded") as caught:
        choice = chosen(texts)
    assert [one.identity.name for one in choice.encoders] == [model.name for model in used]
    assert len(caught) == len(asked) == 1
    assert choice.report["fallback"]
    assert asked[0] in choice.report["unavailable"]
    assert ("words alone" in choice.report["summary"]) == (not used)
    assert f"Downloading the encoder {asked[0]} (" in capsys.readouterr().err


def test_only_what_is_needed_is_fetched(only):
    asked = only(MULTILINGUAL)
    assert not chosen(GERMAN).report["fallback"]
    assert not asked


def test_what_all_vectors_share_does_not_matter():
    class Shifted:
        def __init__(self, shift):
            self.shift = shift

        def encode(self, texts):
            seeds = ([*text.encode()] for text in texts)
            own = np.array([np.random.default_rng(seed).normal(size=200) for seed in seeds])
            own /= np.linalg.norm(own, axis=1, keepdims=True)
            return np.column_stack([own, np.full(len(texts), self.shift)])

    y = [tone if at % 9 == 0 else None for at, tone in enumerate(TONES)]
    near, far = (Classifier(encoder=Shifted(x), use_names=False).fit(ENGLISH, y) for x in (2, 9))
    assert_allclose(near.predict_proba(ENGLISH), far.predict_proba(ENGLISH), atol=0.1)
