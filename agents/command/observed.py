"""With the input history and no hidden cue, the observation holds all that command input's experts read."""

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.rules import Fights
from pocket_arcade.envs.core.state import Array


class CommandPlayer(Expert[Command, Fights]):
    """The base of command input's expert and heuristic."""

    def state_from(self, observations: Array) -> Fights | None:
        if self.game.rules.cue or not self.game.rules.history:
            return None
        state = self.game.new_state(len(observations))
        state.observation[:] = observations
        return state
