"""`[EVENT:]COLUMN[=VALUE]`: how a user names some cells of the events tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.reading import rows

_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True)
class Cells:
    column: str
    event: str | None = None
    value: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        named, equals, value = text.partition("=")
        event, colon, column = (part.strip() for part in named.rpartition(":"))
        if not column or (colon and not event) or (equals and not value.strip()):
            raise BadInput(f"'{text}' names no column.", "Write COLUMN, or EVENT:COLUMN.")
        return cls(column, event or None, value.strip() or None)

    def holders(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that have something in these cells. There must be one."""
        if self.event:
            table = table[is_event(table, [self.event])]
        of = f"the {self.event} events" if self.event else "these tables"
        return table[table[rows.column(table, self.column, of)] != ""]

    def are_in(self, table: pd.DataFrame) -> bool:
        own = table[table["trial_type"] == self.event] if self.event else table
        return rows.key_of(own, self.column) in rows.columns_of(own)

    def texts(self, table: pd.DataFrame) -> "pd.Series[str]":
        own = self.holders(table)
        return rows.labels(own[rows.key_of(own, self.column)])

    def numbers(self, table: pd.DataFrame) -> "pd.Series[float]":
        """The cells as numbers.

        With a `value`, 1 where a cell has it and 0 where it has another.
        """
        texts = self.texts(table)
        if self.value is not None:
            if not (has := texts == rows.labels(pd.Series([self.value]))[0]).any():
                present = rows.listed(sorted(set(texts)))
                raise BadInput(f"{self.column} is never '{self.value}'.", f"It is: {present}.")
            return has.astype(float)
        texts = texts.str.lower().map(_WORDS).fillna(texts)
        if not texts.str.match(r"[-+−.,]?\d").any():
            raise BadInput(
                f"{self.column} holds words: {rows.listed(sorted(set(texts)))}.",
                f"Say which one counts as 1, as in {self.column}={texts.iloc[0]}.",
            )
        name = str(texts.name)
        return rows.numbers(table.loc[texts.index].assign(**{name: texts}), name).dropna()


def is_event(table: pd.DataFrame, names: Sequence[str]) -> "pd.Series[bool]":
    """Which rows are one of these events. At least one must be."""
    if not (found := table["trial_type"].isin(names)).any():
        present = rows.listed(sorted(set(table["trial_type"]) - {""}))
        raise BadInput(f"There is no event '{names[0]}'.", f"The events are: {present}.")
    return found
