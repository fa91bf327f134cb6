"""The Build page loses no design, and moves no skip connection."""

import re

from playwright.sync_api import expect

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Add, BatchNorm, Conv, Dense, Flatten, ReLU, Softmax, Upsample
from cnnviz.zoo.famous import mobilenetv3_small
from tests.browser.test_workshop import press, type_in
from tests.models import saved


def building(page, server, query=""):
    page.goto(f"{server.url}/build{query}")
    expect(page.locator(".layers")).to_be_visible()
    return page


def test_a_second_tab_and_a_replacement_lose_no_design(new_page, server):
    first = building(new_page(color_scheme="light"), server)
    second = building(first.context.new_page(), server)
    type_in(first, "dense1 units", "77")
    second.get_by_label("Data", exact=True).select_option("cifar10")
    expect(second.get_by_label("dense1 units")).to_have_value("77")
    type_in(second, "conv1 filters", "5")
    first.reload()
    expect(first.get_by_label("conv1 filters")).to_have_value("5")
    expect(first.get_by_label("dense1 units")).to_have_value("77")
    expect(first.get_by_label("Data", exact=True)).to_have_value("mnist")
    second.close()

    building(first, server, "?model=every-kind")
    press(first, "Cancel")
    expect(first.get_by_label("dense1 units")).to_have_value("77")
    building(first, server, "?model=every-kind")
    press(first, "Replace")
    expect(first.get_by_test_id("code")).to_contain_text(
        re.compile(r"3×20×24.*scores = nn.Linear\(12, 3\)", re.S)
    )
    first.get_by_label("Data", exact=True).select_option("mnist")
    expect(first.get_by_test_id("code")).to_contain_text("nn.Linear(12, 10)")

    press(first, "One layer")
    first.reload()
    earlier = first.get_by_label("Earlier designs")
    expect(earlier.locator("option")).to_have_text(
        [re.compile(x) for x in ("Earlier", "^17 layers", "^9 layers")]
    )
    earlier.select_option(index=2)
    expect(first.get_by_label("dense1 units")).to_have_value("77")


def test_a_skip_keeps_its_ends_and_a_double_click_counts_once(new_page, server):
    page = building(new_page(), server)
    press(page, "With a skip connection")
    rows = page.locator("tr[data-name]")

    def shows(count, start):
        expect(rows).to_have_count(count)
        expect(page.get_by_label("with the output of").locator(":checked")).to_have_text(start)

    shows(14, "ReLU 1")
    press(page, "Conv 2")
    page.get_by_role("button", name="+ Dropout").dblclick()
    shows(15, "ReLU 1")
    page.get_by_role("button", name="Remove norm2").dblclick()
    shows(14, "ReLU 1")
    page.get_by_role("button", name="Move conv2 up").dblclick()  # out of the block
    expect(rows.nth(2)).to_have_attribute("data-name", "conv2")
    shows(14, "ReLU 1")
    press(page, "Move add1 down")
    expect(rows.nth(9)).to_have_attribute("data-name", "add1")
    shows(14, "ReLU 1")
    press(page, "Remove relu1")
    shows(13, "Conv 2")

    # On a slow link the table is behind, and a button must still mean the layer beside it.
    held = []
    page.route("**/check-design", lambda route: held.append(route))
    press(page, "Remove norm1")
    press(page, "Remove dropout1")
    page.unroute("**/check-design")  # which lets the held requests go
    shows(11, "Conv 2")
    page.reload()
    shows(11, "Conv 2")
    expect(page.locator('[data-name="dropout1"]')).to_have_count(0)


def test_a_table_that_is_about_to_change_takes_no_typing(new_page, server):
    page, held = building(new_page(), server), []
    expect(page.get_by_role("button", name="Classic")).to_have_attribute("aria-pressed", "true")
    for change in ("Quick", "Remove pool1"):  # the rows go, and then they move up
        page.route("**/check-design", lambda route: held.append(route))
        with page.expect_request("**/check-design"):
            press(page, change)
        expect(page.get_by_label("conv2 size")).to_be_disabled()
        page.unroute("**/check-design")
        expect(page.get_by_label("conv2 size")).to_be_enabled()
    type_in(page, "conv2 size", "13")
    expect(page.locator('[data-name="conv2"]')).to_contain_text("does not fit in its 12×12 input")


def test_a_u_net_and_a_gate_are_built_by_clicking(new_page, server):
    page = building(new_page(), server)
    press(page, "One layer")
    press(page, "+ Conv")
    type_in(page, "conv1 padding", "1")
    for name in ["+ ReLU", "+ Max pool", "More", "Upsampling", "+ Transposed conv", "Joining", "+ Concat"]:
        press(page, name)
    press(page, "+ Conv")
    expect(page.get_by_label("conv2 size")).to_be_visible()
    expect(page.get_by_label("conv2 groups")).to_have_count(0)
    press(page, "More of conv2")
    type_in(page, "conv2 groups", "2")
    expect(page.get_by_test_id("code")).to_contain_text("groups=2")
    press(page, "Less of conv2")
    expect(page.get_by_label("conv2 dilation")).to_have_count(0)
    expect(page.get_by_label("conv2 groups")).to_have_value("2")
    for name in ["Pooling", "+ Global pool", "Activations", "+ Sigmoid", "Joining", "+ Multiply"]:
        press(page, name)
    expect(page.get_by_label("with the output of").locator(":checked")).to_have_text(["ReLU", "Conv 2"])
    expect(page.locator('[data-name="multiply1"]')).to_contain_text("16×26×26")
    expect(page.get_by_test_id("code")).to_contain_text("nn.Conv2d(32, 16, kernel_size=3, groups=2)")


def imported():
    layers = [
        *(
            Conv("a", 2, (4, 4), stride=(4, 4)),
            BatchNorm("b", eps=1e-6),
            ReLU("c"),
            Conv("d", 2, 1),
            ReLU("e"),
        ),
        *(
            Add("f", inputs=("e", "c")),
            Upsample("u", output=9),
            Flatten("g"),
            Dense("scores", 2),
            Softmax("p"),
        ),
    ]
    return Network.untrained(Architecture(InputSpec((1, 28, 28)), layers, ["x", "y"]))


def test_an_imported_models_settings_are_shown_whole(new_page, server, home):
    with saved(imported(), home, "imported"):
        page = building(new_page(), server, "?model=imported")
        expect(page.get_by_label("a size")).to_have_value("4")
        expect(page.get_by_label("a stride")).to_have_attribute("placeholder", "1")
        expect(page.get_by_label("b eps")).to_have_value("0.000001")
        assert page.get_by_label("b eps").evaluate("box => box.scrollWidth <= box.clientWidth")
        expect(page.get_by_label("u scale")).to_have_count(0)  # it has no effect beside a fixed output
        type_in(page, "b eps", "")
        expect(page.get_by_label("b eps")).to_have_value("0.00001")
        type_in(page, "u output", "")
        expect(page.get_by_label("u scale")).to_have_value("2")
        expect(page.get_by_label("u output")).to_have_value("")


def test_on_a_phone_both_ends_of_a_skip_name_its_start(new_page, server, home):
    with saved(imported(), home, "imported"):
        page = new_page(390, 844)
        page.goto(f"{server.url}/?model=imported")
        expect(page.locator(".heading", has_text="from the layer above and ReLU 1")).to_have_count(1)
        expect(page.locator(".heading b").get_by_text("ReLU 1", exact=True)).to_have_count(1)

    with saved(Network.untrained(mobilenetv3_small()), home, "deep"):
        page.goto(f"{server.url}/?model=deep&layers=all")
        expect(page.locator(".heading", has_text="· from").first).to_be_attached()
        edges = page.locator(".heading > *").evaluate_all(
            "all => all.map(x => x.getBoundingClientRect().right)"
        )
        assert max(edges) <= 390
