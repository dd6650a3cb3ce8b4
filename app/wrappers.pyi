from .agents.aids.feature_wrappers import FeatureObservation as FeatureObservation
from .agents.aids.feature_wrappers import VectorFeatureObservation as VectorFeatureObservation
from .agents.aids.shaping_wrappers import ShapedReward as ShapedReward
from .agents.aids.shaping_wrappers import VectorShapedReward as VectorShapedReward
