import json
import subprocess
import sys

import pytest
import torch

import cnnviz
from cnnviz.cli import main
from cnnviz.cli.predict import in_words
from tests.harness import CNNVIZ, ROOT
from tests.models import build, segmentation
from tests.recipes.test_detecting import PAGES, written
from tests.sketches import FOUR, SEVEN, png


@pytest.fixture(autouse=True)
def own_home(home, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(home))


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--help"], 0, "train a model"),
        (["--version"], 0, f"cnnviz {cnnviz.__version__}"),
        (["predict", "--help"], 0, "--model"),
        (["--port", "x"], 2, "a port is a whole number"),
        (["guess"], 2, "invalid choice"),
    ],
)
def test_help_and_mistyped_commands_do_not_wait_for_pytorch(words, status, said):
    command = [sys.executable, "-X", "importtime", "-m", "cnnviz", *words]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status and said in done.stdout + done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cnnviz.cli" in imported and not imported & {"torch", "numpy", "pydantic"}


def test_every_public_name_is_listed_and_can_be_loaded():
    assert set(cnnviz.__all__) < set(dir(cnnviz))
    assert all(getattr(cnnviz, name) for name in dir(cnnviz))


def test_predict_answers_for_every_file_and_then_fails_if_one_was_bad(tmp_path):
    files = {"7.png": png(SEVEN), "empty.png": b"", "blank.png": png([]), "é 4.jpg": png(FOUR)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    paths = [str(tmp_path / name) for name in [*files, "missing.png", ""]]
    done = subprocess.run([*CNNVIZ, "predict", "--json", *paths], cwd=ROOT, capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["file"] for line in lines] == paths
    assert [line.get("label", "error" in line) for line in lines] == ["7", True, None, "4", True, True]
    assert sum(lines[0]["probabilities"]) == pytest.approx(1)
    assert (done.returncode, done.stderr) == (1, "")


def test_predict_never_rounds_up_to_certainty():
    assert in_words({"label": "7", "probabilities": [0.0001, 0.9999]}) == "7 (>99.9%)"


def test_predict_in_words_keeps_names_as_text(tmp_path, capsys):
    (path := tmp_path / "a\x1b[2J.png").write_bytes(png(SEVEN))
    assert main(["predict", str(path)]) == 0
    assert "a\\x1b[2J.png: 7 (" in capsys.readouterr().out


def test_summary_adds_up_to_the_weights_that_there_are(capsys):
    assert main(["summary", "digits", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["layers"][0] == {"name": "conv1", "kind": "conv", "shape": [8, 24, 24], "parameters": 208}
    stored = sum(tensor.numel() for tensor in cnnviz.load("digits").weights.values())
    assert summary["parameters"] == sum(layer["parameters"] for layer in summary["layers"]) == stored
    assert main(["summary", "digits"]) == 0
    assert capsys.readouterr().out.split()[-2:] == ["total", f"{stored:,}"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["summary", "digit"], "The models are: digits"),
        (["summary", "damaged"], "cut short"),
        (["predict", "x.png", "--model", "no-classes"], "not a classifier"),
        (["--device", "tpu"], "not a device"),
    ],
)
def test_a_mistake_gets_one_line(words, reason, capsys):
    assert main(words) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert reason in err


def test_load_takes_a_name_or_a_path(home):
    expected = build("every-kind").weights["conv.weight"]
    path = home / "models" / "every-kind.safetensors"
    for model in ("every-kind", path, str(path)):
        assert torch.equal(cnnviz.load(model, "cpu").weights["conv.weight"], expected)


def test_a_saved_model_never_hides_a_bundled_one(tmp_path, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(tmp_path))
    (tmp_path / "models").mkdir()
    build("no-classes").save(tmp_path / "models" / "digits.safetensors")
    assert cnnviz.load("digits").input_shape == (1, 28, 28)
    assert cnnviz.load("digits.safetensors").input_shape == (1, 16, 16)


def test_predict_gives_several_digits_no_label_and_names_the_detector(tmp_path, capsys):
    written(*PAGES["wide"])[0].save(path := tmp_path / "2027.png")
    assert main(["predict", "--json", str(path)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["label"], result["probabilities"]) == (None, []) and "several digits" in result["note"]
    assert main(["predict", str(path)]) == 0
    words = capsys.readouterr().out
    assert "several digits" in words and "--model digit-detector" in words and "%" not in words


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.png", {"4.png": "4", "7.png": "7", "[47].png": "7"}),
        ("?.png", {"4.png": "4", "7.png": "7"}),
        ("[47].png", {"[47].png": "7"}),
        ("[4-6].png", {"4.png": "4"}),
        ("old [1].png/*", {"old [1].png/a.png": "4"}),
        ("**/a.png", {"old [1].png/a.png": "4"}),
        ("*.jpg", {"*.jpg": "No file matches this pattern."}),
    ],
)
def test_predict_expands_a_pattern_that_the_shell_left(pattern, expected, tmp_path, capsys):
    (tmp_path / "old [1].png").mkdir()
    for name, strokes in {
        "7.png": SEVEN,
        "4.png": FOUR,
        "[47].png": SEVEN,
        "old [1].png/a.png": FOUR,
    }.items():
        (tmp_path / name).write_bytes(png(strokes))
    assert main(["predict", "--json", str(tmp_path / pattern)]) == (pattern == "*.jpg")
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    answers = [(line["file"], line.get("label", line.get("error"))) for line in lines]
    assert answers == [(str(tmp_path / name), answer) for name, answer in expected.items()]


@pytest.mark.parametrize("name", ["~/*.png", "~/7.png"])
def test_predict_expands_the_home_folder(name, tmp_path, monkeypatch, capsys):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "7.png").write_bytes(png(SEVEN))
    assert main(["predict", "--json", name]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "7"


def test_predict_suggests_a_pattern_for_a_folder(tmp_path, capsys):
    assert main(["predict", "--json", str(tmp_path)]) == 1
    assert json.loads(capsys.readouterr().out)["error"].endswith(f"use {tmp_path / '*'}")


def test_predict_says_where_to_look_at_a_segmentation(tmp_path, capsys):
    segmentation().save(tmp_path / "parts.safetensors")
    assert main(["predict", "x.png", "--model", str(tmp_path / "parts.safetensors")]) == 1
    assert "a class at each pixel. Open it in Explore" in capsys.readouterr().err


def test_a_reader_that_stops_early_gets_no_traceback():
    command = [*CNNVIZ, "summary", "digits"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
