"""Data that is uploaded gets the numbers that the command line gives for the same files."""

import json

import pytest

import cnnviz
from cnnviz.datasets.kept import open_kept, usual_part
from cnnviz.evaluation import score
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from tests.datasets.forms import DIGITS, LABELS, kaggle, png, table, uploaded
from tests.datasets.pictures import in_folder
from tests.importers.owners import command
from tests.server.client import post

WRONG = [(label + (row % 4 == 0)) % 10 for row, label in enumerate(LABELS)]
FORMS = {
    "pixels": {"mnist_test.csv": table(kaggle(DIGITS, WRONG))},
    "files": {f"test/{row}.png": png(255 - x) for row, x in enumerate(DIGITS)}
    | {"labels.csv": table([("id", "label"), *enumerate(WRONG)], ";")},
}


@pytest.mark.parametrize("form", FORMS)
def test_test_pictures_alone_are_kept_for_scoring_but_not_for_training(
    form, server, home, tmp_path, monkeypatch
):
    def send(purpose):
        route = f"upload-data?form=folder&title=Digits&purpose={purpose}"
        return json.loads(post(server, route, uploaded(FORMS[form]).read()).text.splitlines()[-1])

    assert "only test or validation pictures" in send("training")["error"]
    key = send("scoring")["result"]["key"]
    monkeypatch.setenv("CNNVIZ_HOME", str(home))
    found = finish(score(cnnviz.load("digits"), open_kept(key, OWNER, usual_part(key, OWNER))))
    post(server, "delete-data", {"data": key})
    _, lines, _ = command("score", "digits", "--data", in_folder(tmp_path, FORMS[form]), "--json")
    assert found.confusion.tolist() == lines[-1]["confusion"]
    assert (lines[-1]["count"], lines[-1]["accuracy"]) == (60, pytest.approx(0.75, abs=0.02))
