"""An earlier name of cnnviz.recipes, kept for programs that were copied from a lesson."""
