"""Gymnasium wrappers for our games. Each name is imported on first use."""

from typing import TYPE_CHECKING

from pocket_arcade.envs.exports import lazy_exports

if TYPE_CHECKING:
    from pocket_arcade.agents.aids.feature_wrappers import FeatureObservation, VectorFeatureObservation
    from pocket_arcade.agents.aids.shaping_wrappers import ShapedReward, VectorShapedReward

__all__ = [
    "FeatureObservation",
    "ShapedReward",
    "VectorFeatureObservation",
    "VectorShapedReward",
]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "FeatureObservation": "pocket_arcade.agents.aids.feature_wrappers",
        "ShapedReward": "pocket_arcade.agents.aids.shaping_wrappers",
        "VectorFeatureObservation": "pocket_arcade.agents.aids.feature_wrappers",
        "VectorShapedReward": "pocket_arcade.agents.aids.shaping_wrappers",
    },
)
