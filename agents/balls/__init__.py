"""The dodge game's expert, and what its learned agents see."""
