"""What a learner draws, uploads or types in a lesson: Explore gets it exactly, and nothing loses it."""

import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.datasets.sample_drawings import NUMBERS
from tests.browser.explore import draw_on
from tests.browser.test_beyond import finds
from tests.browser.test_lessons import Course
from tests.inputs.kinds import encode
from tests.recipes.test_detecting import PAGES, written
from tests.sketches import SEVEN


@pytest.fixture
def course(new_page, server):
    return Course(new_page(1280, 720), server.url)


def test_explore_gives_a_windows_own_answer_in_a_new_tab_too(course):
    page = course.page
    course.open("sliding-windows?step=25")
    label, confidence = page.locator(".share.current > span").all_inner_texts()
    assert label == "background"
    with page.context.expect_page() as opened:
        page.locator(".into-explore").click(modifiers=["Control"])
    prediction = opened.value.get_by_test_id("prediction")
    expect(prediction).to_have_attribute("data-label", label)
    expect(prediction).to_contain_text(confidence)
    opened.value.get_by_role("button", name="Copy link").click()
    dialog = opened.value.get_by_role("dialog", name="Link")
    expect(dialog).to_contain_text("It cannot carry the lesson's picture.")
    expect(dialog).not_to_contain_text("privacy")


def test_explore_gets_a_lessons_mnist_digit_pixel_for_pixel(explore, server):
    course, network = Course(explore.page, server.url), cnnviz.load("digits")
    for link, split, index in [("pixels?digit=17", "train", 16), ("weight-sharing", "test", 1)]:
        course.open(link)
        explore.page.locator(".into-explore").click()
        explore.shows(network.trace(mnist.load(split)[0][index][None] / 255))
        expect(explore.page.get_by_label("Crop and scale")).not_to_be_checked()


def test_undo_brings_back_the_drawing_that_a_lessons_link_replaced(explore, server):
    page = explore.page
    explore.draw(SEVEN)
    explore.reads("7")
    drawn = explore.strokes
    Course(page, server.url).open("yolo?overlap=0.95&threshold=0.05")
    page.locator(".into-explore").click()
    explore.reads("2 0 2 7")
    expect(explore.notice).to_contain_text("Explore uses the usual threshold")
    page.reload()
    expect(page.get_by_text("Undo brings back your drawing.")).to_be_visible()
    explore.press("Undo")
    explore.choose_model("digits")
    explore.reads("7")
    assert explore.strokes == drawn


def test_explore_opens_on_a_lessons_sample(course):
    page = course.page
    for link, answer in [("ensembles?sample=barred-7", "7"), ("yolo?sample=rows", "4 9 1 6")]:
        course.open(link)
        page.locator(".into-explore").click()
        expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", answer)
    page.go_back()
    course.go("super-resolution")
    page.locator(".into-explore").click()
    expect(page.locator(".network")).to_contain_text("3×96×96")
    expect(course.notice).to_be_hidden()


def test_a_drawing_and_a_picture_outlive_explore_and_a_reload(course):
    page = course.page
    course.open("yolo")
    draw_on(page, NUMBERS["2027"].in_pad_units()[-2:])
    finds(page, "7")
    page.locator(".into-explore").click()
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "7")
    page.go_back()
    finds(page, "7")

    file = {"name": "page.png", "mimeType": "", "buffer": encode(written(*PAGES["mixed sizes"])[0])}
    page.get_by_test_id("upload").set_input_files(file)
    finds(page, "583", ".lesson-section:first-child")
    answer = page.locator(".note b").inner_text()
    page.locator(".into-explore").click()
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", answer)
    page.go_back()
    page.reload()
    finds(page, "583", ".lesson-section:first-child")
    course.press("Back to the pad")
    finds(page, "7")
    course.press("2027")
    page.wait_for_url("**/yolo")  # the address follows a moment later
    page.reload()
    finds(page, "2027")


@pytest.mark.parametrize("width", [390, 1440])
def test_a_pad_holds_still_while_the_words_change(new_page, server, width):
    course = Course(new_page(width, 900), server.url)
    course.open("localization")
    place = """pad => ["x", "y"].map(axis =>
        pad.getBoundingClientRect()[axis] - pad.closest(".lesson").getBoundingClientRect()[axis])"""
    for path, words in {
        "localization": "nothing here",
        "yolo": "nothing here",
        "ensembles": "will vote",
    }.items():
        course.go(path)
        pad = course.page.get_by_test_id("pad")
        before = pad.evaluate(place)
        course.press("Clear")
        expect(course.page.locator(".lesson-section").first).to_contain_text(words)
        assert pad.evaluate(place) == pytest.approx(before, abs=1), path


def test_no_number_overruns_its_cell_on_a_phone(new_page, server):
    course = Course(new_page(390, 844), server.url)
    course.open("normalization")
    cells = course.page.locator(".instrument .number")
    expect(cells).to_have_count(49)
    assert cells.evaluate_all("all => all.filter(cell => cell.scrollWidth > cell.clientWidth).length") == 0


def test_the_paste_box_keeps_a_refused_matrix_and_an_edit_keeps_a_cropped_one(course):
    page = course.page
    course.open("stride-and-padding?image=1,2,3;4,5,6;7,8,9&size=2&filter=1&stride=1")
    course.type("Image, row 1, column 1", "1/3")
    expect(page.get_by_label("Image, row 1, column 1")).to_have_value("1/3")
    course.type("Image, row 1, column 2", "0.0625")
    expect(page).to_have_url(
        f"{course.url}/stride-and-padding?image=1/3,0.0625,3;4,5,6;7,8,9&size=2&filter=1&stride=1"
    )

    course.press("Raise Size")
    course.press("Paste into Image")
    box, dialog = page.get_by_label("The matrix"), page.locator(".paste-box")
    expect(dialog).to_contain_text("must be square, 1×1 to 12×12")
    box.fill("1 2 3\n4 5 6")
    course.press("Use these numbers")
    expect(dialog.get_by_role("alert")).to_contain_text("That matrix is 2×3")
    expect(box).to_have_value("1 2 3\n4 5 6")
    box.fill(r"\frac{1}{16} \begin{bmatrix} 1 & 2 \\ 4 & 8 \end{bmatrix}")
    course.press("Use these numbers")
    course.shows("output", 0.0625, 0.125, 0.25, 0.5)


def test_one_lessons_sample_makes_way_for_the_next_lessons_link(explore, server):
    page = explore.page

    def follow(lesson):
        page.goto(f"{server.url}/{lesson}")
        page.locator(".into-explore").click()

    explore.draw(SEVEN)
    explore.reads("7")
    for lesson, label in {"pixels": "5", "weight-sharing": "2"}.items():
        follow(lesson)
        explore.reads(label)
    expect(page.locator(".surface .hint")).to_contain_text("Undo brings back your drawing")
    follow("normalization")
    explore.reads("7")
    expect(page.get_by_label("Centre")).to_be_checked()


def test_a_first_visit_by_a_lessons_link_leaves_a_sample_for_the_next(course):
    for lesson, label in {"pixels": "5", "pooling": "3"}.items():
        course.open(lesson)
        course.page.locator(".into-explore").click()
        expect(course.page.get_by_test_id("prediction")).to_have_attribute("data-label", label)


def test_undo_takes_back_clear(course):
    course.open("ensembles")
    draw_on(course.page, SEVEN)
    pad = course.page.get_by_test_id("pad")
    expect(course.page.get_by_text("Your drawing")).to_be_visible()
    course.page.get_by_test_id("clear").dblclick()
    expect(pad).to_have_attribute("strokes", "[]")
    course.page.get_by_role("button", name="Undo").click()
    expect(pad).not_to_have_attribute("strokes", "[]")
