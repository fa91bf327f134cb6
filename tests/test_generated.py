"""The browser's types and limits come from the Python."""

import pytest

from cnnviz.ui import generate


@pytest.mark.parametrize("name", ["replies.d.ts", "limits.js"])
def test_the_generated_files_are_up_to_date(name):
    assert (generate.FOLDER / name).read_text("utf-8") == generate.files()[name], "Run `make types`."
