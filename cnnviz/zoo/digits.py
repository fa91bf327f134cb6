"""An earlier name of the command `python -m cnnviz.recipes.digits`."""

from cnnviz.recipes.digits import main

if __name__ == "__main__":
    main()
