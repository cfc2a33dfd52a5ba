"""Each measure and its interval, against NumPy, SciPy, scikit-learn, jiwer and transformers."""

import graphs
import jiwer
import numpy as np
import pytest
import variants
from scipy import special, stats
from sklearn import metrics, neighbors
from support import BRIEF, measure
from variants import TEXT

BOTH = ("a.onnx", "b.onnx", *BRIEF)
ARRAY = ("--input", "x=x.npy")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def figure(case, key):
    return [case["figures"][key][part] for part in ("value", "low", "high")]


def close(*values):
    return pytest.approx(list(values), rel=1e-4, abs=1e-6)


def mean_of(scores):
    return close(np.mean(scores), *stats.ttest_1samp(scores, 0).confidence_interval())


def share_of(hits):
    test = stats.binomtest(int(np.sum(hits)), len(hits))
    return close(test.statistic, *test.proportion_ci(method="wilson"))


def ratio_of(sums, weights):
    """The ratio estimator of a cluster sample: Student's interval of the linearised scores."""
    sums, weights = np.array(sums, float), np.array(weights, float)
    ratio = sums.sum() / weights.sum()
    scores = ratio + (sums - ratio * weights) / weights.mean()
    return np.array([ratio, *stats.ttest_1samp(scores, 0).confidence_interval()])


def divergences(reference, other):
    return stats.entropy(special.softmax(reference, -1), special.softmax(other, -1), axis=-1)


def worst(case):
    return [row["index"] for row in case["quality"]["worst"]]


def nearest(vectors):
    search = neighbors.NearestNeighbors(n_neighbors=1, metric="cosine").fit(vectors)
    return search.kneighbors(return_distance=False)[:, 0]


@pytest.mark.parametrize(
    ("flags", "pool"),
    [
        ((), lambda tokens: tokens.mean(0)),
        (("--batch-size", "8"), lambda tokens: tokens.mean(0)),
        (("--batch-size", "8", "--pooling", "last"), lambda tokens: tokens[-1]),
        (("--include-tokenizer", "--pooling", "first"), lambda tokens: tokens[0]),
    ],
)
def test_embeddings_are_pooled_without_their_padding(tmp_path, flags, pool):
    rows = variants.texts(tmp_path, 150)
    ours, theirs = (np.array([pool(w[ids]) for ids in rows]) for w in variants.encoders(tmp_path))
    reference, case = measure(*BOTH, *TEXT, *flags)["cases"]
    cosines = 1 - metrics.pairwise.paired_cosine_distances(ours, theirs)
    assert (case["quality"]["kind"], case["quality"]["rows"]) == ("embeddings", 150)
    assert figure(case, "cosine_mean") == mean_of(cosines)
    assert case["figures"]["cosine_worst"]["value"] == pytest.approx(cosines.min(), abs=1e-6)
    assert "cosine_mean" not in reference["figures"]
    if "--pooling" not in flags:
        assert worst(case) == list(np.argsort(cosines)[:5])
        assert figure(case, "neighbour_agreement") == share_of(nearest(ours) == nearest(theirs))


def test_neighbours_are_sought_in_equal_pools_and_need_no_common_width(tmp_path):
    ours, _ = variants.classifiers(tmp_path, "embedding", 16, rows=2100)
    graphs.write(tmp_path, variants.DENSE.format("embedding", 9, "Tanh"), "b.onnx", w=(8, 9))
    theirs = variants.outputs("b.onnx", x=np.load("x.npy"))
    case = measure(*BOTH, *ARRAY)["cases"][1]
    kept = [nearest(a) == nearest(b) for a, b in zip(np.split(ours, 2), np.split(theirs, 2))]
    assert figure(case, "neighbour_agreement") == share_of(np.concatenate(kept))
    assert "cosine_mean" not in case["figures"]


@pytest.mark.parametrize(("output", "last"), [("logits", "Identity"), ("y", "Softmax")])
def test_classes_and_their_labels(tmp_path, output, last):
    ours, theirs = variants.classifiers(tmp_path, output, last=last)
    if last == "Softmax":
        ours, theirs = np.log(ours), np.log(theirs)
    labels = variants.disturbed(ours, 1).argmax(1)
    np.save("labels.npy", labels)
    result = measure(*BOTH, *ARRAY, "--labels", "labels.npy")
    reference, case = result["cases"]
    assert case["quality"]["kind"] == "classes"
    assert figure(case, "top1_agreement") == share_of(ours.argmax(1) == theirs.argmax(1))
    assert figure(case, "kl_divergence") == mean_of(divergences(ours, theirs))
    assert worst(case) == list(np.argsort(-divergences(ours, theirs))[:5])
    assert case["quality"]["worst"][0]["name"] == f"x.npy[{worst(case)[0]}]"
    ranks = [stats.spearmanr(a, b).statistic for a, b in zip(ours, theirs)]
    assert figure(case, "rank_correlation") == mean_of(ranks)

    right = [scores.argmax(1) == labels for scores in (ours, theirs)]
    assert figure(reference, "accuracy") == share_of(right[0])
    assert figure(case, "accuracy")[0] == metrics.accuracy_score(labels, theirs.argmax(1))
    # Bonett and Price (2012) add one to each of the two kinds of discordant pair.
    gains, losses = ((np.sum(a & ~b) + 1) / 202 for a, b in (right[::-1], right))
    error = np.sqrt((gains + losses - (gains - losses) ** 2) / 202)
    difference = [
        right[1].mean() - right[0].mean(),
        *stats.norm.interval(0.95, gains - losses, error),
    ]
    assert figure(case, "accuracy_difference") == close(*difference)
    change = result["comparisons"][0]["figures"]["accuracy"]
    ratios = 1 + np.array(difference) / right[0].mean()
    assert [change[part] for part in ("ratio", "low", "high")] == close(*ratios)


@pytest.mark.parametrize(("output", "last"), [("logits", "Round"), ("y", "Sigmoid")])
def test_one_score_to_a_row(tmp_path, output, last):
    """Rounding makes ties."""
    ours, theirs = (y[:, 0].astype(float) for y in variants.classifiers(tmp_path, output, 1, last))
    middle = 0.5 if last == "Sigmoid" else 0
    np.save("labels.npy", ours > middle)
    reference, case = measure(*BOTH, *ARRAY, "--labels", "labels.npy")["cases"]
    rho = stats.spearmanr(ours, theirs).statistic
    bounds = stats.norm.interval(0.95, np.arctanh(rho), np.sqrt((1 + rho**2 / 2) / 197))
    assert figure(case, "rank_correlation") == close(rho, *np.tanh(bounds))
    assert figure(reference, "accuracy")[0] == 1
    assert figure(case, "accuracy") == share_of((ours > middle) == (theirs > middle))
    if last == "Sigmoid":
        both = [np.stack([1 - p, p], 1) for p in (ours, theirs)]
        assert figure(case, "kl_divergence") == mean_of(stats.entropy(*both, axis=1))
    else:
        moved = abs(stats.rankdata(ours) - stats.rankdata(theirs))
        assert case["quality"]["worst"][0]["places_moved"] == moved.max()
        assert "kl_divergence" not in case["figures"]


@pytest.mark.slow
def test_a_language_model(tmp_path):
    import torch
    from transformers.loss.loss_utils import ForCausalLMLoss

    def loss(table, ids):
        logits, labels = torch.tensor(table[ids])[None], torch.tensor(ids)[None]
        return ForCausalLMLoss(logits, labels, variants.WORDS).item() * (len(ids) - 1)

    rows = variants.texts(tmp_path, 60)
    ours, theirs = variants.encoders(tmp_path, "logits", variants.WORDS)
    reference, case = measure(*BOTH, *TEXT, "--batch-size", "7")["cases"]
    assert case["quality"]["kind"] == "language"
    lengths = np.array([len(ids) for ids in rows])
    sums = [divergences(ours[ids], theirs[ids]).sum() for ids in rows]
    assert figure(case, "kl_divergence") == close(*ratio_of(sums, lengths))
    hits = [np.sum(ours[ids].argmax(1) == theirs[ids].argmax(1)) for ids in rows]
    value, *bounds = ratio_of(hits, lengths)
    assert figure(case, "top1_agreement")[0] == pytest.approx(value)
    assert figure(case, "top1_agreement")[1:] == pytest.approx(bounds, abs=0.005)
    losses = [np.array([loss(table, ids) for ids in rows]) for table in (ours, theirs)]
    for scored, each in zip((reference, case), losses):
        assert figure(scored, "perplexity") == close(*np.exp(ratio_of(each, lengths - 1)))
    paired = np.expm1(ratio_of(losses[1] - losses[0], lengths - 1))
    expected = figure(reference, "perplexity")[0] * paired
    assert figure(case, "perplexity_difference") == pytest.approx(expected, abs=1e-4)


def test_a_masked_language_model_has_no_perplexity(tmp_path):
    variants.texts(tmp_path, 10)
    for name in ("a.onnx", "b.onnx"):
        echo = np.eye(variants.WORDS, dtype="f4")
        graphs.write(tmp_path, variants.ENCODER.format("logits", variants.WORDS), name, w=echo)
    case = measure(*BOTH, *TEXT)["cases"][1]
    assert case["quality"]["kind"] == "classes"
    assert "perplexity" not in case["figures"]
    assert figure(case, "kl_divergence") == [0, 0, 0]
    # Ten rows that agree do not show that all would.
    assert figure(case, "top1_agreement") == share_of([True] * 10)


def test_transcripts(tmp_path):
    random = np.random.default_rng(0)
    words = ["the", "The", "cat", "sat", "on", "a", "mat.", "naïve"]
    ours, theirs = (
        ["  ".join(random.choice(words, random.integers(least, 9))) for _ in range(40)]
        for least in (1, 0)
    )
    theirs[:20] = ours[:20]
    graph = "g (int64[b, 1] x) => (string[b, 1] text) { text = Gather(w, x) }"
    for name, said in (("a.onnx", ours), ("b.onnx", theirs)):
        graphs.write(tmp_path, graph, name, w=np.array(said, object))
    np.save("x.npy", np.arange(40)[:, None])
    case = measure(*BOTH, *ARRAY)["cases"][1]
    lengths = [len(text.split()) for text in ours]
    errors = [jiwer.wer(a, b) * length for a, b, length in zip(ours, theirs, lengths)]
    assert figure(case, "word_error_rate")[0] == pytest.approx(jiwer.wer(ours, theirs))
    assert figure(case, "word_error_rate") == close(*ratio_of(errors, lengths))


def test_a_signal(tmp_path):
    ours, theirs = variants.classifiers(tmp_path, "waveform", 64)
    case = measure(*BOTH, *ARRAY)["cases"][1]
    noise, signal = (np.sum(part.astype(float) ** 2, 1) for part in (theirs - ours, ours))
    ratio, _, high = ratio_of(noise, signal)
    decibels, margin = -10 * np.log10(ratio), 10 / np.log(10) * (high / ratio - 1)
    assert figure(case, "snr_db") == close(decibels, decibels - margin, decibels + margin)
    assert worst(case) == list(np.argsort(signal / noise)[:5])


@pytest.mark.parametrize(
    ("width", "flags", "kind"),
    [
        (5, (), "classes"),
        (96, (), "embeddings"),
        (1000, (), "classes"),
        (5, ("--quality", "embeddings"), "embeddings"),
        (96, ("--quality", "signal"), "signal"),
    ],
)
def test_an_output_with_no_telling_name(tmp_path, width, flags, kind):
    variants.classifiers(tmp_path, "y", width, rows=4)
    assert measure(*BOTH, *ARRAY, *flags)["cases"][1]["quality"]["kind"] == kind


def test_probabilities_of_several_labels_are_not_read_as_logits(tmp_path):
    ours, theirs = variants.classifiers(tmp_path, "probabilities", last="Sigmoid")
    case = measure(*BOTH, *ARRAY)["cases"][1]
    assert figure(case, "kl_divergence") == mean_of(stats.entropy(ours, theirs, axis=-1))


def test_one_row_decides_no_share(tmp_path):
    variants.classifiers(tmp_path, rows=1)
    twins = ("a.onnx", "a.onnx", *BRIEF, *ARRAY)
    (check,) = measure(*twins, "--at-least", "top1_agreement=99%", code=4)["gate"]["checks"]
    assert "one row" in check["message"]
