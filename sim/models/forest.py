"""The DQN paper's random forest."""

import numpy as np

from coolward.plugins import Array
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

TREES = 100
MOST_VALUES = 20_000_000  # nodes × outputs over all trees, which keeps a large hall's file within its limit


class ForestModel(Regressor):
    """The DQN paper's random forest, on the raw inputs."""

    @staticmethod
    def learn(inputs: Array, outputs: Array, seed: int) -> Arrays:
        from sklearn.ensemble import RandomForestRegressor

        least_cases = 1 + outputs.size * TREES // MOST_VALUES
        forest = RandomForestRegressor(TREES, max_features=0.5, min_samples_leaf=least_cases, random_state=seed)
        trees = [member.tree_ for member in forest.fit(inputs, outputs.squeeze()).estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = np.hstack([np.array([tree.children_left, tree.children_right]) for tree in trees])
        leaves = children[0] < 0
        return {
            "roots": roots,
            "children": children + roots.repeat([tree.node_count for tree in trees]),
            "leaf": np.where(leaves, leaves.cumsum() - 1, -1),
            "feature": np.concatenate([tree.feature for tree in trees]),
            "threshold": np.concatenate([tree.threshold for tree in trees]),
            "values": np.vstack([tree.value[tree.children_left < 0, :, 0].astype(np.float16) for tree in trees]),
            "depth": np.array(max(tree.max_depth for tree in trees)),
        }

    def apply(self, inputs: Array) -> Array:
        forest, cases = self.learnt, np.arange(len(inputs))
        nodes = np.repeat(forest["roots"][:, None], len(inputs), axis=1)
        for _ in range(min(forest["depth"].item(), len(forest["leaf"]))):
            right = inputs[cases, forest["feature"][nodes].clip(0)] > forest["threshold"][nodes]
            nodes = np.where(forest["leaf"][nodes] < 0, forest["children"][right * 1, nodes], nodes)
        return np.asarray(sum(forest["values"][leaves].astype(float) for leaves in forest["leaf"][nodes]) / len(nodes))
