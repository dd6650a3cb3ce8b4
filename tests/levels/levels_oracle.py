"""The rules of docs/levels.md, written naively on dicts and sets. It shares no code with the game."""

from collections import Counter
from itertools import product

EMPTY, PLAIN, ROW, COLUMN, BOMB, COLOR_BOMB, HOLE = range(7)
FRAME = list(product(range(12), repeat=2))
ICE_GOAL, CRATE_GOAL = 6, 7


def splitmix(state):
    """Yields 48 random bits at a time."""
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield (bits ^ bits >> 31) >> 16


def cells_of(action):
    row, column = divmod(action % 144, 12)
    return (row, column), (row, column + 1) if action < 144 else (row + 1, column)


class Oracle:
    def __init__(self, observation, stream=0):
        values = [int(value) for value in observation]
        self.piece, self.color, self.ice = (
            dict(zip(FRAME, values[at:], strict=False)) for at in (0, 144, 288)
        )
        self.goals, (self.moves, self.colors, self.total) = values[432:440], values[440:]
        self.stream, self.seen = splitmix(int(stream)), Counter()

    def observation(self):
        layers = [layer[cell] for layer in (self.piece, self.color, self.ice) for cell in FRAME]
        return [*layers, *self.goals, self.moves, self.colors, self.total]

    def is_tile(self, cell):
        return PLAIN <= self.piece.get(cell, HOLE) <= COLOR_BOMB

    def exchange(self, one, other):
        for layer in (self.piece, self.color):
            layer[one], layer[other] = layer[other], layer[one]

    def runs(self, through=FRAME):
        found = set()
        for (row, column), (down, right) in product(filter(self.color.get, through), [(0, 1), (1, 0)]):
            run = [(row, column)]
            for way in (1, -1):
                cell = (row + way * down, column + way * right)
                while self.color.get(cell) == self.color[row, column]:
                    run.append(cell)
                    cell = (cell[0] + way * down, cell[1] + way * right)
            if len(run) >= 3:
                found.add(frozenset(run))
        return found

    def is_legal(self, action):
        pair = cells_of(action)
        if not all(map(self.is_tile, pair)):
            return False
        kinds = [self.piece[cell] for cell in pair]
        self.exchange(*pair)
        makes_run = bool(self.runs(pair))
        self.exchange(*pair)
        return makes_run or COLOR_BOMB in kinds or PLAIN not in kinds

    def mask(self):
        return [int(self.is_legal(action)) for action in range(288)]

    def swap(self, first, second):
        """Returns the cells that the pair hits."""
        self.exchange(first, second)
        weak, strong = sorted((first, second), key=self.piece.get)
        kinds = self.piece[weak], self.piece[strong]
        self.seen["pair", *kinds] += 1
        apart = {cell: (abs(cell[0] - second[0]), abs(cell[1] - second[1])) for cell in FRAME}
        if kinds[0] == PLAIN and kinds[1] != COLOR_BOMB:
            return set()
        self.piece[strong] = PLAIN
        if kinds[1] == COLOR_BOMB and kinds[0] != COLOR_BOMB:
            alike = {cell for cell in FRAME if self.color[cell] == self.color[weak]}
            for cell in alike:
                if self.piece[cell] == PLAIN and kinds[0] != PLAIN:
                    self.piece[cell] = BOMB if kinds[0] == BOMB else COLUMN if sum(cell) % 2 else ROW
            return alike | {strong}
        self.piece[weak] = PLAIN
        if kinds[0] == COLOR_BOMB:
            return set(FRAME)
        if kinds[0] == BOMB:
            return {cell for cell in FRAME if max(apart[cell]) <= 2}
        return {cell for cell in FRAME if min(apart[cell]) <= (kinds[1] == BOMB)}

    def blast(self, cell):
        kind, (row, column) = self.piece[cell], cell
        self.seen["blast", kind] += 1
        if kind == COLOR_BOMB:
            commonest = max(range(1, 7), key=list(self.color.values()).count)
            return {other for other in FRAME if self.color[other] == commonest}
        if kind == BOMB:
            return {(r, c) for r, c in FRAME if abs(r - row) <= 1 and abs(c - column) <= 1}
        return {(r, c) for r, c in FRAME if (r == row if kind == ROW else c == column)}

    def specials_left(self, runs, swapped):
        groups = []
        for run in runs:
            joined = [group for group in groups if any(run & other for other in group)]
            groups = [group for group in groups if group not in joined]
            groups.append([run, *(other for group in joined for other in group)])
        for group in groups:
            tiles, longest = sorted(set().union(*group)), max(map(len, group))
            crossings = [cell for cell in tiles if sum(cell in run for run in group) > 1]
            place = ([cell for cell in tiles if cell in swapped] or crossings or tiles[1:])[0]
            if longest >= 5:
                yield place, COLOR_BOMB, 0
            elif crossings:
                yield place, BOMB, self.color[place]
            elif longest == 4:
                yield place, ROW if tiles[0][0] == tiles[1][0] else COLUMN, self.color[place]

    def advance(self, goal):
        self.goals[goal] = max(0, self.goals[goal] - 1)

    def wave(self, swapped=()):
        hit = self.swap(*swapped) if swapped else set()
        runs = self.runs()
        in_runs = set().union(*runs)
        hit, fired = hit | in_runs, set()
        while waiting := [cell for cell in hit - fired if PLAIN < self.piece[cell] < HOLE]:
            fired.add(waiting[-1])
            hit |= self.blast(waiting[-1])
        left = list(self.specials_left(runs, swapped))
        for row, column in FRAME:
            cell, around = (
                (row, column),
                {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)},
            )
            if self.piece[cell] > HOLE and (cell in hit or around & in_runs):
                self.piece[cell] = self.piece[cell] - 1 if self.piece[cell] > HOLE + 1 else EMPTY
                self.advance(CRATE_GOAL)
            elif self.piece[cell] < HOLE and cell in hit:
                if self.color[cell]:
                    self.advance(self.color[cell] - 1)
                if self.ice[cell]:
                    self.ice[cell] -= 1
                    self.advance(ICE_GOAL)
                self.piece[cell], self.color[cell] = EMPTY, 0
        for cell, kind, color in left:
            self.piece[cell], self.color[cell] = kind, color
            self.seen["made", kind] += 1
        return bool(hit)

    def above(self, row, column):
        higher = [(r, column) for r in range(row) if self.piece.get((r, column), HOLE) != HOLE]
        return higher[-1] if higher else None

    def empty_cells(self):
        return [cell for cell in FRAME if self.piece[cell] == EMPTY]

    def move_one_tile(self):
        """A fall, or else a new tile, or else a slide."""
        empty = self.empty_cells()
        for cell in sorted(empty, key=lambda cell: (cell[1], -cell[0])):
            source = self.above(*cell)
            if source is None:
                self.piece[cell], self.color[cell] = (
                    PLAIN,
                    self.colors and 1 + (next(self.stream) * self.colors >> 48),
                )
                return True
            if self.is_tile(source):
                self.exchange(source, cell)
                return True
        for (row, column), side in product(empty, (-1, 1)):
            if self.is_tile(source := self.above(row, column + side)):
                self.exchange(source, (row, column))
                self.seen["slide", source[0] < row - 1] += 1
                return True
        return False

    def play(self, action):
        """Says whether the board must now be dealt again."""
        self.moves -= 1
        for number in range(100):
            if not self.wave(() if number else cells_of(action)):
                return not any(map(self.is_legal, range(288)))
            while self.move_one_tile():
                pass
        return True
