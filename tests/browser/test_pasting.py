import numpy as np
import pytest
import torch

PARSE = """async text => {
    const { parseMatrix } = await import("/cnnviz/web/lessons/pasted.js");
    const fits = {least: [1, 1], most: [5, 5], square: false, words: "1×1 to 5×5"};
    try { return parseMatrix(text, fits); } catch (error) { return error.message; }
}"""
MATRIX = [[1.5, -2, 0], [4, 0.25, -6]]


@pytest.fixture(scope="module")
def parse(browser, server):
    with browser.new_page() as page:
        page.goto(f"{server.url}/_stcore/health")
        yield lambda text: page.evaluate(PARSE, text)


@pytest.mark.parametrize(
    "text",
    [
        "1.5\t-2\t0\r\n4\t0.25\t-6\r\n",
        "\t\t\t\t\n\t1,5\t-2\t0\t\n\t4\t0,25\t-6\t\n",
        "\ufeff1.5,-2,0\n4,0.25,-6",
        "1,5;-2;0\n4;0,25;-6",
        "1,5;-2;0;\n4;0,25;-6;\n;;;",
        '"1.5","-2","0"\n"4","0.25","-6"',
        '"1,5",-2,0\n4,"0,25",-6',
        "1,5 -2 0\n4 0,25 -6",
        "1.5, -2, 0,\n4, 0.25, -6,",
        "3/2\u00a0−2\u00a00\n4 ¼ – 6",
        "1½ -2 0\n4 1 / 4 -6",
        "[1.5 -2 0; 4 .25 -6]",
        "A = [1.5,-2,0;4,0.25,-6];",
        "[1.5 -2 0;\n 4 0.25 -6]",
        "ans =\n\n    1.5000   -2.0000         0\n    4.0000    0.2500   -6.0000\n",
        "A =\n\n   1.0e+02 *\n\n    0.0150   -0.0200         0\n    0.0400    0.0025   -0.0600\n",
        "1/4 × [6 -8 0; 16 1 -24]",
        "[6 -8 0; 16 1 -24] / 4",
        "np.array([[6, -8, 0], [16, 1, -24]]) / 4",
        "```csv\n1.5,-2,0\n4,0.25,-6\n```",
        "| 1.5 −2 0 |\n| 4 0.25 −6 |",
        r"\begin{bmatrix} 1.5 & -2 & 0 \\ 4 & 0.25 & -6 \end{bmatrix}",
        r"\begin{pmatrix} \frac{3}{2} & -2 & 0 \\ 4 & \dfrac14 & -\tfrac{12}{ 2 } \\ \end{pmatrix}",
        r"$\frac{1}{16} \begin{bmatrix} 24 & -32 & 0 \\ 64 & 4 & -96 \end{bmatrix}$",
        "\\frac{1}{4} \\cdot \\left[\\begin{array}{rrr}\n6 & -8 & 0 \\\\\n16 & 1 & -24\n\\end{array}\\right]",
        "1/1000 × [1500 -2000 0; 4000 250 -6000]",
        str(MATRIX),
        str(np.array(MATRIX)),
        repr(np.array(MATRIX, np.float32)),
        np.array2string(np.array(MATRIX), max_line_width=12),
        np.array2string(np.array(MATRIX), formatter={"all": "{:.2e}".format}),
        repr(torch.tensor([[MATRIX]], requires_grad=True) * 1),
    ],
)
def test_a_matrix_reads_the_same_however_it_is_written(parse, text):
    assert np.array(parse(text)) == pytest.approx(np.array(MATRIX))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n4 5", "row 1 has 3, and row 2 has 2"),
        ("1\t\t3\n4\t5\t6", "Row 1, column 2: A number is missing"),
        ("1 x\n2 3", "“x” is not a number"),
        ("1,000 2\n3 4", "could mean 1000 or 1.000"),
        ("1,5;2,5", "decimal commas"),
        ("1,5, 2, 3", "decimal commas"),
        ("1,5\n2,5", "decimal commas"),
        ("np.zeros((3,3))", "That is code"),
        ("1/0 2", "divides by zero"),
        (r"1\frac{1}{2} 3", "rows' brackets"),
        ("nan 1", "not a number"),
        ("2² 1", "not a number"),
        (" \n", "no numbers"),
        ("1 " * 13, "1×13, and this one must be 1×1 to 5×5"),
        ("1 " * 50_000, "too large. This matrix must be 1×1 to 5×5"),
        ("100 × [1 20]", "“2000” is outside the range"),
        (str(np.zeros((40, 40))), "only part"),
        (str(np.zeros((2, 2, 2))), "several matrices"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_for_sure_names_the_cause(parse, text, cause):
    assert cause in parse(text)
