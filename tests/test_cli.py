import json
import subprocess

import pytest
import torch

import cnnviz
from cnnviz.cli import main
from tests.harness import CNNVIZ, ROOT
from tests.models import build
from tests.sketches import FOUR, SEVEN, png


@pytest.fixture(autouse=True)
def own_home(home, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(home))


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
