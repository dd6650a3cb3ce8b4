from .solver import Solution as Solution
from .solver import solve as solve
