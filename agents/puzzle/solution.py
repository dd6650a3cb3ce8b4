"""What a solver answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Solution:
    moves: str  # the blank's, as letters of URDL
    length: int
    optimal: bool  # whether it is proved that nothing is shorter
    nodes: int  # positions generated
    seconds: float  # of search alone
