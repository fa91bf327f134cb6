"""Streamlit pieces. The browser's own code is in web/."""
