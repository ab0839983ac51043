"""k-means as a classifier."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.estimators.base import Classifier, MemberEstimator
from shaftwise.results.charts import Chart, Trace

# One start often ends in a poor local minimum.
STARTS = 10
# More points than this only make the report heavy.
DRAWN_ROWS = 2000


class ClusterClassifier(Classifier, MemberEstimator):
    """Clusters without the labels. A cluster's probabilities are the shares of its training labels.

    By default there are as many clusters as classes.
    """

    def __init__(self, n_clusters: int | None = None, random_state: int | None = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _fit(self, rows: Floats, target: Integers) -> None:
        wanted = len(self.classes_) if self.n_clusters is None else self.n_clusters
        count = min(wanted, len(np.unique(rows, axis=0)))
        found = KMeans(count, n_init=STARTS, random_state=self.random_state).fit(rows)
        used, clusters = np.unique(found.labels_, return_inverse=True)
        counts = np.zeros((len(used), len(self.classes_)))
        np.add.at(counts, (clusters, target), 1)
        self.centres_ = found.cluster_centers_[used]
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)
        stride = -(-len(rows) // DRAWN_ROWS)
        self.charts_ = (_cluster_chart(rows[::stride], clusters[::stride]),)

    def _members(self, rows: Floats) -> Floats:
        return self.shares_[cdist(rows, self.centres_).argmin(axis=1)][None]


def _cluster_chart(rows: Floats, clusters: Integers) -> Chart:
    directions, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    # A single feature has no second component.
    x, y = np.pad(directions * sizes, ((0, 0), (0, 1))).T[:2]
    series = tuple(
        Trace(f"Cluster {number + 1}", x[clusters == number], y[clusters == number], "points")
        for number in np.unique(clusters)
    )
    return Chart(
        "Clusters of the training rows", "First principal component", "Second principal component", series
    )
