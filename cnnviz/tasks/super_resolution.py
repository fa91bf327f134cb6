"""What the super-resolution lesson's code once imported from here."""

from cnnviz.recipes.super_resolution import as_tensor, enlarged, shrunk

__all__ = ["as_tensor", "enlarged", "shrunk"]
