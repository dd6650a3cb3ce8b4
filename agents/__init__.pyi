from .policies.base import Agent as Agent
from .policies.policy import make_agent as make_agent
