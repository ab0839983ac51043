"""Whether a feature table holds the features that a model or another table has."""

import json
from collections.abc import Sequence

import pandas as pd

from shaftwise.core.errors import ShaftwiseError, listing
from shaftwise.features.plan import Plan
from shaftwise.io.entry import FeatureTable


def stored_plan(table: FeatureTable) -> Plan | None:
    """How the table's features were computed, if it says."""
    try:
        return Plan.parse(json.loads(table.origin), table.name) if table.origin else None
    except json.JSONDecodeError:
        raise ShaftwiseError(
            f"{table.name} has a damaged note of how it was made. Compute it again."
        ) from None


def features_for(table: FeatureTable, columns: Sequence[str], plan: Plan | None) -> pd.DataFrame:
    """The table's `columns`, which it may have in any order and letter case."""
    own = stored_plan(table)
    if plan and own and own != plan:
        differences = [name for name in Plan.model_fields if getattr(own, name) != getattr(plan, name)]
        raise ShaftwiseError(
            f"The features in {table.name} were computed with other settings ({listing(differences)}) "
            "than those they are to be used with. Pass the recordings themselves."
        )
    present = {str(name).casefold(): name for name in table.features}
    found = [name if name in table.features else present.get(name.casefold()) for name in columns]
    if missing := [name for name, match in zip(columns, found, strict=True) if match is None]:
        raise ShaftwiseError(f"{table.name} lacks these feature columns: {listing(missing)}. Add them.")
    return table.features[found].set_axis(list(columns), axis=1)
