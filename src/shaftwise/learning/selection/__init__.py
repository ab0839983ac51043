"""Choosing features. A selector sees training rows only."""

from typing import Annotated

from pydantic import Field

from shaftwise.learning.selection.bands import BestBands
from shaftwise.learning.selection.correlation import CorrelationFilter
from shaftwise.learning.selection.genetic import GeneticSearch
from shaftwise.learning.selection.mrmr import Mrmr
from shaftwise.learning.selection.selected import Selected

__all__ = ["BestBands", "CorrelationFilter", "GeneticSearch", "Mrmr", "Selected", "Selector"]

Selector = Annotated[BestBands | CorrelationFilter | Mrmr | GeneticSearch, Field(discriminator="method")]
