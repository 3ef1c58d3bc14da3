"""The model exercise and its samples, whose marks are worked out in each sample's first line."""

import csv
import json
import re
import subprocess
from fractions import Fraction

import pytest

import grader
from tests.classroom import COMMAND, FOOTBALL, ROOT, questions

# For each sample: its mark, and the verdict and mistake of every question that is not correct.
SAMPLES = {
    "all-correct": (22, {}),
    "rounded": (22, {}),
    "untidy-answers": (22, {}),
    "notebook": (22, {}),
    "textbook-log-loss": (21, {"log_loss": ("partial", "log_loss.overflow")}),
    "step-at-zero": (21, {"zero_one_loss": ("partial", "step.at_zero")}),
    "hard-coded-mse": (20, {"mse": ("wrong", None)}),
    "endless-loop": (20, {"fit": ("timeout", None)}),
    "syntax-error": (20, {"zero_one_loss": ("crashed", None)}),
    "square-data-only": (20, {"fit": ("crashed", None)}),
    "halved-mse": (18, dict.fromkeys(("mse1", "mse2", "mse"), ("wrong", "mse.halved"))),
    "dropped-bias": (
        19,
        dict.fromkeys(("score", "predict_proba"), ("wrong", "predict.bias_dropped")),
    ),
    "carried-error": (
        21,
        {
            "score": ("wrong", None),
            "probability": ("carried", None),
            "prediction": ("carried", None),
        },
    ),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    subprocess.run([*COMMAND, "grade", FOOTBALL, ROOT / "submissions", "--out", out], check=True)
    return out


@pytest.mark.parametrize("student", SAMPLES)
def test_each_sample_has_its_mark(out, student):
    stored = json.loads((out / "results.json").read_text(encoding="utf-8"))
    (result,) = (entry for entry in stored["results"] if entry["student"] == student)
    lost = {
        name: (answer["verdict"], answer["mistake"])
        for name, answer in result["questions"].items()
        if answer["verdict"] != "correct"
    }
    assert (stored["format"], result["exercise"], result["max"]) == (1, "football", 22)
    assert (result["score"], lost) == SAMPLES[student]


def test_every_sample_is_listed_here():
    assert {path.parent.name for path in ROOT.glob("submissions/*/football.*")} == set(SAMPLES)


def test_the_outputs_agree(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = {row["student"]: row["score"] for row in csv.DictReader(file)}
    index = (out / "index.html").read_text(encoding="utf-8")
    for student, (mark, _) in SAMPLES.items():
        assert scores[student] == str(mark)
        assert f"feedback/{student}/football.html" in index
        assert (out / "feedback" / student / "football.html").stat().st_size < 150_000


def test_the_stored_results_read_back(out):
    results = {result.student: result for result in grader.read_results(out).results}
    assert results["halved-mse"].score == 18
    assert questions(results["halved-mse"])["mse1"].diagnoses[0].text == (
        "867.1 is half the MSE: this exercise divides by N, not 2N."
    )


def test_the_key():
    misses = [325 - 347, 344 - 386, 350 - 317, 320 - 380]
    scores = [Fraction(text) for text in ("-64.1", "-44.1", "-68.2", "-36.9")]
    second = sum((y - z) ** 2 for y, z in zip((325, 344, 350, 320), scores, strict=True)) / 4
    assert grader.solve(FOOTBALL) == pytest.approx(
        {
            "mse1": sum(miss**2 for miss in misses) / 4,
            "mse2": float(second),
            "regression": "model 1",
            "zero_one1": 0.5,
            "zero_one2": 0.5,
            "classification": "tie",
            "log_loss1": (347 + 380) / 4,
            "log_loss2": (44.1 + 68.2) / 4,
            "logistic": "model 2",
            "score": 372,
            "probability": 1,
            "prediction": True,
        },
        abs=1e-10,
    )


def test_people_see_no_float_noise(out):
    printed = subprocess.run(
        [*COMMAND, "solve", FOOTBALL], capture_output=True, encoding="utf-8", check=True
    ).stdout
    page = (out / "feedback" / "rounded" / "football.html").read_text(encoding="utf-8")
    for text in (printed, page):
        assert all(figure in text for figure in ("1734.25", "151072.3175", "181.75", "28.075"))
        assert not re.search(r"28\.07499|151072\.31749", text)
