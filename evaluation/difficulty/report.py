"""Ratings as text. Each list of ratings is of one level, with one rating per agent."""

from statistics import fmean

from pocket_arcade.envs.levels.board import MAX_MOVES
from pocket_arcade.evaluation.benchmark.tables import Block, Table, text
from pocket_arcade.evaluation.difficulty.rating import Rating

CAUTION = "These are agents' figures, not people's."
BAR_WIDTH, BARS = 20, 15


def _cells(rating: Rating) -> list[str]:
    cells = [
        f"{rating.level} {rating.name}" if isinstance(rating.level, int) else rating.level,
        rating.agent,
        str(rating.moves),
        f"{rating.pass_rate:.1%}",
        f"{rating.pass_rate_low:.1%} to {rating.pass_rate_high:.1%}",
        str(rating.best_5_percent_moves or f"over {len(rating.curve) - 1}"),
    ]
    return [*cells, str(rating.suggested_moves or f"over {MAX_MOVES}")] if rating.wanted_pass_rate else cells


def _bars(ratings: list[Rating]) -> Table:
    longest = len(ratings[0].curve) - 1
    step = longest // BARS
    table = [["Limit", *(rating.agent for rating in ratings)]]
    for limit in range(step, longest + 1, step):
        shares = (rating.curve[limit] for rating in ratings)
        table.append(
            [
                str(limit),
                *(f"{share:4.0%} {'#' * round(share * BAR_WIDTH):.<{BAR_WIDTH}}" for share in shares),
            ]
        )
    return table


def report(levels: list[list[Rating]]) -> str:
    first = levels[0][0]
    heading = ["Level", "Agent", "Limit", "Pass rate", "95% interval", "Moves of the best 5%"]
    if first.wanted_pass_rate:
        heading.append(f"Limit for {100 * first.wanted_pass_rate:g}%")
    blocks: list[Block] = [[heading, *(_cells(rating) for ratings in levels for rating in ratings)]]
    if len(levels) == 1:
        blocks.append(_bars(levels[0]))
    else:
        means = (
            f"{own[0].agent} {fmean(rating.pass_rate for rating in own):.1%}"
            for own in zip(*levels, strict=True)
        )
        blocks.append(f"Over all {len(levels)} levels: {', '.join(means)}.")
    return text([*blocks, f"Games per level and agent: {first.episodes:,}. {CAUTION}"])
