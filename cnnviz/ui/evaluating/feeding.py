"""How a model is given its pictures. An import may have guessed that wrongly, which costs some accuracy."""

import secrets

import streamlit as st

from cnnviz.network import InputSpec
from cnnviz.ui import kit
from cnnviz.zoo import saved


def in_words(spec: InputSpec) -> str:
    _, height, width = spec.shape
    size = f"{height}×{width}"
    if spec.preparation != "photo":
        fitted = f"as handwriting, at {size}"
    elif spec.stretched:
        fitted = f"squeezed to {size}"
    else:
        fitted = f"cropped to the middle{f' {100 * spec.crop:.3g}%' * (spec.crop < 1)}, at {size}"
    unusual = {"inverted": spec.inverted, "transposed": spec.transposed, "blue first": spec.bgr}
    fitted += "".join(f", {words}" for words, is_so in unusual.items() if is_so)
    if not any(spec.mean) and set(spec.std) == {1}:
        return f"It gets each picture {fitted}, with pixels from 0 to 1."
    mean, std = (", ".join(f"{x:.4g}" for x in values) for values in (spec.mean, spec.std))
    return f"It gets each picture {fitted}, normalized by mean {mean} and std {std}."


def settle(model: str) -> None:
    """Have web/evaluate/main.js open the import dialog on it."""
    st.session_state.settling = {"id": secrets.token_hex(8), "model": model}


def show(model: str, spec: InputSpec, letter: str, came_normalized: bool) -> None:
    if came_normalized:
        st.caption("These pictures came normalized, so it gets them as they are, and not in its own scaling.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"feeding-{letter}"):
        st.caption(kit.plain(in_words(spec)), width="content")
        if spec.as_is and saved.is_own(model, kit.workspace()):  # only imports take a picture as it is
            st.button("Change that", key=f"change {letter}", type="tertiary", on_click=settle, args=(model,))
