"""Tables as text."""

import pandas as pd

_FORMULA_START = r"^([=+\-@])"


def as_text(table: pd.DataFrame, separator: str = "\t", header: bool = True, digits: int = 10) -> str:
    """A name that a spreadsheet would run as a formula gains an apostrophe."""
    table = table.reset_index()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].str.replace(_FORMULA_START, r"'\1", regex=True)
    return str(
        table.to_csv(
            sep=separator, header=header, index=False, float_format=f"%.{digits}g", na_rep="NA", lineterminator="\n"
        )
    )
