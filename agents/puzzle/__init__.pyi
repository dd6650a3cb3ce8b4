from .exact.labels import boards_at_distance as boards_at_distance
from .exact.labels import distances as distances
from .exact.labels import optimal_actions as optimal_actions
from .solution import Solution as Solution
from .solver import distance as distance
from .solver import solve as solve
