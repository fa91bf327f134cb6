import pytest

from cnnviz import CnnvizError
from cnnviz.importers.labels import class_names
from cnnviz.importers.scaling import channel_values


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffcat\r\nsea lion\r\n\r\nowl\r\n",
        " cat, sea lion ,owl, ",
        "cat;sea lion;owl",
        "cat\tsea lion\towl",
        "classes = ('cat', 'sea lion',\n    'owl')  # mine",
        '["cat", "sea lion", "owl"]',
        "[‘cat’, ‘sea lion’, ‘owl’]",
        "['cat' 'sea lion' 'owl']",
        "[cat, sea lion, owl]",
        "{'owl': 2, 'cat': 0, 'sea lion': 1}",
        '{"0": "cat", "1": "sea lion", "2": "owl"}',
        '{"0": ["n01", "cat"], "1": ["n02", "sea lion"], "2": ["n03", "owl"]}',
        "[(2, 'owl'), (0, 'cat'), (1, 'sea lion')]",
        "{0: cat, 2: owl, 1: sea lion}",
        "0: cat\n1: sea lion\n2: owl",
        "cat,\nsea lion,\nowl",
        "0;cat\n1;sea lion\n2;owl",
        '"0","cat"\n"1","sea lion"\n"2","owl"',
        "cat,0\nsea lion,1\nowl,2",
        '"owl";"2"\n"cat";"0"\n"sea lion";"1"',
        "2,owl\n0,cat\n1,sea lion",
        "2 owl\n0 cat\n1 sea lion",
        "owl 2\ncat 0\nsea lion 1",
        "3. owl\n1. cat\n2. sea lion",
        "id\tname\n0\tcat\n1\tsea lion\n2\towl",
        "0=cat, 2=owl, 1=sea lion",
        "0,cat,1,sea lion,2,owl",
        "0 - cat\n1 - sea lion\n2 - owl",
    ],
)
def test_class_names_as_people_paste_them(text):
    assert class_names(text, 3) == ["cat", "sea lion", "owl"]


@pytest.mark.parametrize(
    "names",
    [
        ["tench, Tinca tinca", "<b>o'clock</b>"],
        ["10 cents", "20 cents", "50 cents"],
        ["1 euro", "2 euro"],
        ["stage 1", "stage 2", "stage 3"],
        ["0-9", "10-19", "20-29"],
        ["1.5 kg", "2.5 kg"],
        ["3", "1", "2"],
    ],
)
def test_names_with_commas_or_numbers_in_them_stay_whole(names):
    assert class_names("\n".join(names), len(names)) == names


@pytest.mark.parametrize(
    ("text", "count", "said"),
    [
        ("golden retriever, cat", 3, "names is 2"),
        ("0,cat\n1,dog", 4, "names is 2"),
        ("0;cat\n0;dog\n2;owl", 3, "the number 1"),
        ("cat,0\ndog,1\nowl,5", 3, "the number 2"),
        ("0;cat", 2, "one class and its number"),
        ('"cat","0"', 2, "one class and its number"),
        ("{'cat', 'dog'}", 2, "no order"),
    ],
)
def test_names_that_do_not_add_up_are_refused_with_the_cause(text, count, said):
    with pytest.raises(CnnvizError, match=said):
        class_names(text, count)


def test_only_a_space_divides_names_if_nothing_else_does():
    assert class_names("golden retriever, cat", 2) == ["golden retriever", "cat"]
    assert class_names("cat dog owl", 3) == ["cat", "dog", "owl"]
    assert class_names("0 48\n1 49\n2 65", 3) == ["48", "49", "65"]
    assert class_names("0,1,2", 3) == ["0", "1", "2"]


def test_numbers_as_people_paste_them():
    for text in ("mean=[0.5, 0.25]", "(0.5,0.25,)", "tensor([0.5000, 0.2500])", "0,5; 0,25"):
        assert channel_values(text, "mean") == (0.5, 0.25)
