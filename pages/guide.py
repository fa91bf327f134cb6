"""How to read the Explore page, and what is inside the model that it shows."""

import streamlit as st

from cnnviz import zoo
from cnnviz.figures.charts import weights_and_values
from cnnviz.ui import kit

screen = kit.start()
width = min(screen.width, 820)
architecture = zoo.architecture_of(zoo.DEFAULT)

with (
    st.container(horizontal_alignment="center"),
    st.container(key="article", width=round(width * screen.scale)),
):
    st.title("How to read the picture")
    st.markdown("""
A convolutional network turns a picture into an answer in small steps, called **layers**. Explore shows
them from left to right. Every number there comes from PyTorch, running on what you drew.
The **Lessons** teach each kind of layer from the start.

**Blue** cells are positive and **orange** cells are negative. The paler a cell in the light theme, or the
darker in the dark theme, the nearer it is to zero. **Teal** and **brown** mean the same for *weights*, the
numbers that the network learnt. They do not change as you draw.
""")

    st.header("The layers")
    st.markdown(
        "A **filter** is a small grid of weights. Sliding it over the input makes a **feature map**, "
        "which is strong wherever the input looks like the filter. "
        "A shape such as 8×24×24 means 8 maps, each of 24 rows and 24 columns."
    )
    kinds = {layer.title: layer.sentence for layer in architecture.layers}
    st.markdown("\n".join(f"- **{title}.** {sentence}" for title, sentence in kinds.items()))

    st.header("Things to try")
    st.markdown("""
1. Draw one straight line, then another across it. Different maps light up for each.
2. Choose the 2 in the corner from **Samples**, and switch off **Centre**. It learnt only centred digits.
3. Draw a 3, and slowly close it into an 8. Watch the moment when the network changes its mind.
4. Draw a face. The probabilities must sum to 1, so the network cannot say "not a digit".
5. Point at any cell to see its arithmetic, or press **Step through the network**.
6. Under **Edit filters**, switch maps off one by one until the answer goes wrong.
7. Choose the **Untrained** model. It has the same layers, with random weights.
""")

    st.header("Inside the digits model")
    st.markdown(
        f"It has {architecture.parameters:,} weights. Most of them are near the end, "
        "while most of the values are computed near the start, where each filter is used at every position."
    )
    kit.chart(weights_and_values(architecture, width, screen.theme), "Each layer's weights and values")
    st.caption(
        "It learnt from MNIST (Y. LeCun and C. Cortes, CC BY-SA 3.0) and from Pen-Based Recognition of "
        "Handwritten Digits (E. Alpaydin and F. Alimoglu, UCI Machine Learning Repository)."
    )
