"""The expert: it looks a few steps ahead, with the self-play champion as its model of both fighters.

It knows what a player knows: its own present and past, and the opponent as it was `delay` frames ago. The
champion plays the opponent through the hidden frames, and the guesses that best explain what has happened to
the expert are kept. A few pads are then played out against each guess. They are drawn and chosen as in Gumbel
AlphaZero (Danihelka et al., 2022), so the expert improves on the champion and still mixes its play.
"""

import numpy as np

from pocket_arcade.agents.duel.choices import STANDARD, choices_for, write_allowed
from pocket_arcade.agents.duel.guesses import opponents_view, press_only, replay_step, rewind
from pocket_arcade.agents.duel.levels import CHAMPION
from pocket_arcade.agents.duel.network import DuelNetwork
from pocket_arcade.agents.duel.shaping import expected_result
from pocket_arcade.agents.networks.weights import load_weights
from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.agents.policies.card import BEST_FILE, read_card
from pocket_arcade.envs.core.state import Array, take_worlds
from pocket_arcade.envs.duel.combat import HEALTH, PAD, VISIBLE
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import OWN, Rounds
from pocket_arcade.envs.duel.scripts import FRAMES_PER_PAD

CANDIDATES, GUESSES, TRIES, HORIZON = 4, 8, 16, 6
GUARDING = 4  # guesses in which the opponent only blocks, since not everyone plays as the champion does
WARM_UP = 2  # pads that the opponent enters before its shown frame, since it may be within a motion
MARGIN = 5.0  # a pad whose score is this far below the best is not tried
TEMPERATURE = 0.06  # the reward that counts as much as one unit of score
GAMMA, DAMAGE_BONUS, SAFE_LEAD = 0.98, 2.5, 0.35  # of the champion's recipe, in which its values are measured
WORLDS_AT_ONCE = 64
NOISE_ROWS, NOISE_PER_GUESS = 4093, 101


class DuelExpert(Expert[Duel, Rounds]):
    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        self._choices, self._pads = choices_for(game.rules), np.array(STANDARD)
        self._network = DuelNetwork(game, self._choices, read_card(CHAMPION).layers, len(STANDARD) + 1)
        load_weights(self._network, CHAMPION / BEST_FILE)
        self._steps_per_pad = max(FRAMES_PER_PAD // game.rules.frames_per_step, 1)
        # Its luck is a function of what it sees, so that equal views get equal answers.
        rng = np.random.default_rng(0)
        self._noise = rng.gumbel(size=(NOISE_ROWS, len(STANDARD))).astype(np.float32)
        self._hash = rng.integers(NOISE_ROWS, size=game.observation_space.shape)

    def actions(self, state: Rounds) -> Array:
        episodes, actions = state.episodes, state.fighters[:, 0, PAD].astype(np.int64)
        due = ~(episodes.terminated | episodes.truncated) & (episodes.steps % self._steps_per_pad == 0)
        worlds = np.flatnonzero(due)
        for first in range(0, len(worlds), WORLDS_AT_ONCE):
            some = worlds[first : first + WORLDS_AT_ONCE]
            known = take_worlds(state, some)
            self.game.hide(known)
            actions[some] = self._choose(known)
        return actions

    def _scores(self, observations: Array, luck: Array) -> Array:
        """The champion's scores with noise, so that the largest is a draw from its policy."""
        allowed = np.empty((len(observations), len(self._choices.pads)), np.bool_)
        write_allowed(self.game.rules.tables, self._choices, observations, allowed)
        scores = self._network(observations)[:, :-1] + self._noise[luck % NOISE_ROWS]
        return np.where(allowed[:, : len(STANDARD)], scores, -np.inf)

    def _draw(self, observations: Array, luck: Array) -> Array:
        pads: Array = self._pads[self._scores(observations, luck).argmax(axis=1)]
        return pads

    def _choose(self, known: Rounds) -> Array:
        luck = known.observation @ self._hash
        scores = self._scores(known.observation, luck)
        ranked = -np.sort(-scores, axis=1)
        tried = (scores >= ranked[:, [CANDIDATES - 1]]) & (scores > ranked[:, :1] - MARGIN)
        if len(unsure := np.flatnonzero(tried.sum(axis=1) > 1)):
            guesses, guess_luck = self._guess(take_worlds(known, unsure), luck[unsure])
            worlds, choices = np.nonzero(tried[unsure])
            rows = (GUESSES * worlds[:, None] + np.arange(GUESSES)).ravel()  # every pad meets the same luck
            worth = self._play_out(
                take_worlds(guesses, rows), self._pads[choices].repeat(GUESSES), guess_luck[rows]
            )
            scores[unsure[worlds], choices] += worth.reshape(-1, GUESSES).mean(axis=1) / TEMPERATURE
        pads: Array = self._pads[np.where(tried, scores, -np.inf).argmax(axis=1)]
        return pads

    def _guess(self, known: Rounds, luck: Array) -> tuple[Rounds, Array]:
        """For each world, `GUESSES` whole states that it could be in, and their luck."""
        rules, worlds = self.game.rules, np.arange(len(luck)).repeat(TRIES)
        guesses, seen = take_worlds(known, worlds), known.observation[worlds]
        luck = (luck[:, None] + NOISE_PER_GUESS * np.arange(1, TRIES + 1)).ravel()
        rewind(guesses)
        for turn in range(WARM_UP):
            opponents_view(guesses, seen)
            press_only(rules, guesses, pads := self._draw(seen, luck - turn))
        for later in range(guesses.past.shape[1]):
            if later and (later - 1) % self._steps_per_pad == 0:
                opponents_view(guesses, seen)
                pads = self._draw(seen, luck - WARM_UP - later)
            replay_step(rules, guesses, pads, later)
        own = guesses.observation[:, OWN:]
        wrong = (guesses.fighters[:, 0, :VISIBLE] != own[:, :VISIBLE]).sum(axis=1).reshape(-1, TRIES)
        guesses.fighters[:, 0] = own
        best = np.argsort(wrong, axis=1, kind="stable")[:, :GUESSES]
        kept = (TRIES * np.arange(len(best))[:, None] + best).ravel()
        return take_worlds(guesses, kept), luck[kept]

    def _play_out(self, state: Rounds, pads: Array, luck: Array) -> Array:
        """What the champion would earn after each of `pads`, as its training counted it."""
        game, episodes, other = self.game, state.episodes, self.game.new_state(len(pads))
        standing, worth = self._standing(state), np.zeros(len(pads))
        others = np.full_like(pads, self._pads[0])  # down-back, a crouching block
        fights = np.arange(len(pads)) % GUESSES < GUESSES - GUARDING
        for turn in range(HORIZON):
            game.swap(state, other)
            pads = self._draw(state.observation, luck + 2 * turn) if turn else pads
            others[fights] = self._draw(other.observation[fights], luck[fights] + 2 * turn + 1)
            for _ in range(self._steps_per_pad):
                game.step_both(state, pads, others, ~episodes.terminated)
            earlier, standing = standing, self._standing(state)
            worth += GAMMA**turn * (standing - earlier)
        game.swap(state, other)
        own, others = (self._network(side.observation)[:, -1] for side in (state, other))
        worth += GAMMA**HORIZON * (own - others) / 2 * ~episodes.terminated
        return worth

    def _standing(self, state: Rounds) -> Array:
        lead = (state.fighters[:, 0, HEALTH] - state.fighters[:, 1, HEALTH]) / self.game.data.round.health
        result = np.where(
            state.episodes.terminated, np.sign(lead), expected_result(self.game, state, SAFE_LEAD)
        )
        standing: Array = DAMAGE_BONUS * lead + result
        return standing
