"""Real tables that ship with the package. A note beside each file gives its source and licence."""

from importlib import resources

import pandas as pd


def penguins() -> pd.DataFrame:
    """The Palmer penguins: 344 birds of three species, measured in Antarctica from 2007 to 2009.

    Kristen Gorman and the Palmer Station Long Term Ecological Research Program collected the data; Allison
    Horst, Alison Hill and Kristen Gorman published this table, under CC0.

    Returns
    -------
    DataFrame
        A new copy at each call, with the columns species, island, bill_length_mm, bill_depth_mm,
        flipper_length_mm, body_mass_g, sex and year. Two birds lack their measurements and eleven their sex.

    References
    ----------
    Gorman, Williams and Fraser (2014). Ecological sexual dimorphism and environmental variability within a
    community of Antarctic penguins (genus Pygoscelis). PLoS ONE 9(3): e90081.

    Examples
    --------
    >>> import paintbox as pb
    >>> pb.datasets.penguins().shape
    (344, 8)
    """
    with resources.files("paintbox.datasets").joinpath("penguins.csv").open("rb") as file:
        return pd.read_csv(file)
