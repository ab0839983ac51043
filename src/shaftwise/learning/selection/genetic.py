"""A genetic search for the subset of features that predicts held-out rows best."""

from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.schema import Schema
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.selection.fitness import FITNESSES
from shaftwise.learning.selection.mrmr import Mrmr
from shaftwise.learning.selection.selected import Selected
from shaftwise.learning.splits import Fold, Splitter
from shaftwise.results.charts import Chart, Trace

Probability = Annotated[float, Field(ge=0, le=1)]

# A gene names a column, or with this chance none, so that the size of the subset evolves too.
EMPTY = -1
EMPTY_SHARE = 0.25


class GeneticSearch(Schema):
    """A genetic search for at most `keep` columns.

    An individual is `keep` genes. The best one always survives, and of two as fit the smaller wins.

    The search ends when `patience` successive best scores lie within `tolerance`, or after `generations`.
    Where the rows are too few to hold any out there is no fitness, and mRMR chooses instead.
    """

    method: Literal["genetic"]
    fitness: Literal["neighbour", "boosted-trees"] = "neighbour"
    keep: PositiveInt = 20
    population: Annotated[int, Field(ge=2)] = 30
    tournament: PositiveInt = 3
    crossover: Probability = 0.9
    mutation: Probability = 0.03
    patience: Annotated[int, Field(ge=2)] = 5
    tolerance: NonNegativeFloat = 0.001
    generations: PositiveInt = 50

    def select(self, data: Dataset, splitter: Splitter) -> Selected:
        """The fittest subset on the `splitter`'s inner folds, with a chart of the fitness by generation."""
        if not (folds := _inner_folds(data, splitter)):
            return Mrmr(method="mrmr", keep=self.keep).select(data, splitter)
        random = np.random.default_rng(splitter.seed)
        fitness = FITNESSES[self.fitness](data, folds, random)
        score_of = cache(lambda subset: fitness(np.array(subset)))
        columns = data.features.shape[1]

        first = _genes((self.population, min(self.keep, columns)), columns, random)
        population = _not_empty(first, columns, random)
        best: list[float] = []
        mean: list[float] = []
        while True:
            subsets = [tuple(np.unique(genes[genes != EMPTY]).tolist()) for genes in population]
            scores = np.array([score_of(subset) for subset in subsets])
            order = np.lexsort((np.array([len(subset) for subset in subsets]), -scores))
            best.append(scores.max())
            mean.append(scores.mean())
            settled = len(best) >= self.patience and np.ptp(best[-self.patience :]) <= self.tolerance
            if settled or len(best) == self.generations:
                chart = _fitness_chart(np.array(best), np.array(mean), classifies=bool(data.classes))
                return Selected(list(data.features.columns[list(subsets[order[0]])]), (chart,))
            population = self._offspring(population[order], columns, random)

    def _offspring(self, ranked: Integers, columns: int, random: np.random.Generator) -> Integers:
        """The next generation of `[individuals, genes]`, which come with the fittest first."""
        count, length = ranked.shape
        mothers, fathers = ranked[random.integers(count, size=(2, count, self.tournament)).min(axis=-1)]
        crossed = random.random(count) < self.crossover
        cuts = np.where(crossed, random.integers(1, max(length, 2), count), length)
        children = np.where(np.arange(length) < cuts[:, None], mothers, fathers)
        mutated = random.random(children.shape) < self.mutation
        children = np.where(mutated, _genes((count, length), columns, random), children)
        children[0] = ranked[0]
        return _not_empty(children, columns, random)


def _inner_folds(data: Dataset, splitter: Splitter) -> list[Fold]:
    try:
        return [(train, test) for train, test in splitter.inner().split(data) if len(train)]
    except ShaftwiseError:
        return []


def _genes(shape: tuple[int, int], columns: int, random: np.random.Generator) -> Integers:
    return np.where(random.random(shape) < EMPTY_SHARE, EMPTY, random.integers(columns, size=shape))


def _not_empty(population: Integers, columns: int, random: np.random.Generator) -> Integers:
    empty = (population == EMPTY).all(axis=1, keepdims=True)
    return np.where(empty, random.integers(columns, size=empty.shape), population)


def _fitness_chart(best: Floats, mean: Floats, *, classifies: bool) -> Chart:
    generations = np.arange(1.0, len(best) + 1)
    measure = "Balanced accuracy" if classifies else "R²"
    curves = Trace("Best", generations, best), Trace("Mean", generations, mean, "dotted")
    return Chart("Fitness by generation", "Generation", f"{measure} on inner folds", curves)
