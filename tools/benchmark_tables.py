"""The tables of docs/benchmarks.md. Each function turns one part's figures into Markdown."""

from typing import NamedTuple

from page import Figures, lead, number, seconds, span, table, times


class Contest(NamedTuple):
    task: str
    peer: str
    theirs: float
    ours: float
    charted: bool = True


def steps(figures: Figures) -> str:
    kinds = {
        "single": "Steps per second, singly",
        "batch": "In 4,096 worlds",
        "rgb_array": "Frames per second",
    }
    columns = [figures[kind] for kind in kinds]
    cartpole = [number(max(row["cartpole_per_second"] for row in column.values())) for column in columns]
    rows = [
        (
            f"`{name}`",
            *(f"{number(c[name]['per_second'])} ({lead(c[name]['times_cartpole'])})" for c in columns),
        )
        for name in columns[0]
    ]
    threads = figures["threads"]
    return (
        f"{table(('Id', *kinds.values()), [('`CartPole-v1`', *cartpole), *rows])}\n\n"
        f"With `threads=2`, 4,096 worlds of `BallDodge-v0` make {number(threads['threads=2'])} steps per "
        f"second: {threads['gain']:.2f} times as many as with one."
    )


def contests(figures: Figures) -> list[Contest]:
    def pair(peer: str, theirs: str, ours: str) -> tuple[float, float]:
        return figures[peer]["theirs"][theirs], figures[peer]["ours"][ours]

    def solving(env_id: str) -> list[float]:
        return [figures["slidingpuzzle"][side][env_id]["boards_per_second"] for side in ("theirs", "ours")]

    batch, scramble = "15-puzzle steps per second, 4,096 worlds", figures["slidingpuzzle"]["scramble"]
    images = "15-puzzle steps per second with 84x84 images"
    return [
        Contest(batch, "Jumanji, rewards only", *pair("jumanji", "best", "steps"), charted=False),
        Contest(batch, "Jumanji, tuned", *pair("jumanji", "usual", "steps")),
        Contest(batch, "Jumanji, stock auto-reset", *pair("jumanji", "stock", "steps"), charted=False),
        Contest(
            "15-puzzle steps per second, singly",
            "sliding-puzzles",
            *pair("sliding-puzzles", "steps", "steps"),
        ),
        Contest(
            "15-puzzle frames per second", "sliding-puzzles", *pair("sliding-puzzles", "frames", "frames")
        ),
        Contest(images, "sliding-puzzles", *pair("sliding-puzzles", "images", "images")),
        Contest(
            f"{images}, ours in 64 worlds",
            "sliding-puzzles",
            *pair("sliding-puzzles", "images", "batched images"),
            charted=False,
        ),
        Contest(
            "15-puzzle children per second, of 4,096 states",
            "Jumanji, mapped step",
            *pair("jumanji", "expand", "expand"),
        ),
        Contest("Match-3 swaps per second", "tile-match-gym", *pair("tile-match-gym", "steps", "steps")),
        Contest("Uniform 8-puzzles solved per second", "slidingpuzzle", *solving("Puzzle8-v0")),
        Contest(
            f"15-puzzles, {scramble} moves deep, solved per second", "slidingpuzzle", *solving("Puzzle15-v0")
        ),
    ]


def peers(figures: Figures) -> str:
    rows = [
        (task.replace(" per second", ""), peer, number(theirs), number(ours), lead(ours / theirs))
        for task, peer, theirs, ours, _ in contests(figures)
    ]
    pins = ", ".join(pin.replace("==", " ") for pins in figures["requirements"].values() for pin in pins)
    return f"{table(('Per second', 'Peer', 'Theirs', 'Ours', 'Lead'), rows, 2)}\n\nPeers: {pins}."


def training(figures: Figures) -> str:
    rows = [
        (f"`{name}`", number(rate), f"{figures['share_of_stock_ppo'][name]:.1%}")
        for name, rate in figures["steps_per_second"].items()
    ]
    shares = ", ".join(f"{share:.0%} for `{env_id}`" for env_id, share in figures["share_of_raw_run"].items())
    return (
        f"{table(('`Puzzle15-v0`, 256 worlds', 'Steps per second', 'Share of a MaskablePPO run'), rows)}\n\n"
        f"That is {times(figures['times_dummy'])}. In a `--features raw` run of {figures['raw_seconds']} s, "
        f"steps, resets and observations take {shares}."
    )


def startup(figures: Figures) -> str:
    taken, extras = figures["seconds"], figures["first_step_extra_seconds"]
    in_seconds = "{:.2f} s".format
    cold = [
        (f"`{name}`", *(f"{part:.1f} s" for part in parts)) for name, parts in figures["first_run"].items()
    ]
    return (
        f"With a warm cache, `pocket-arcade --help` takes {taken['--help']:.2f} s, which is "
        f"{figures['help_extra_seconds']:.2f} s more than `import gymnasium`. A first step takes "
        f"{span(map(taken.get, extras), in_seconds)}. That import with one kernel from Numba's own cache "
        f"takes {min(taken[name] - extra for name, extra in extras.items()):.2f} s.\n\n"
        + table(("With an empty cache", "The first step", "Then the expert's first action"), cold)
    )


def growth(figures: Figures) -> str:
    kinds = {
        "worlds": "Ten times the worlds cost",
        "boards": "Ten times the boards cost",
        "frames": "Ten times the frames cost",
        "video_memory": "Their peak memory is",
    }
    costs = {kind: [f"{times(cost)} for `{name}`" for name, cost in figures[kind].items()] for kind in kinds}
    return "\n".join(f"- {what} {', '.join(costs[kind])}." for kind, what in kinds.items())


def physics(figures: Figures) -> str:
    def cell(row: dict[str, float], engine: str) -> str:
        taken = seconds(row[engine] / 1e6) if engine in row else ""
        return f"{taken} ({lead(row['pymunk'] / row[engine])})" if engine in ("compiled", "numpy") else taken

    engines = ("compiled", "numpy", "pymunk", "all pairs")
    rows = [
        (f"{int(case):,}" if case.isdigit() else case, *(cell(row, engine) for engine in engines))
        for case, row in figures["microseconds_per_frame"].items()
    ]
    costs = "; ".join(
        f"{times(max(figures[engine]['time_for_ten_times_the_balls']))} the time and "
        f"{times(max(figures[engine]['memory_for_ten_times_the_balls']))} the memory with `{engine}`"
        for engine in engines[:2]
    )
    return f"{table(('Balls', *engines), rows)}\n\nTen times the balls cost at most {costs}."


def dodge(figures: Figures) -> str:
    rows = [
        (
            name,
            f"{row['finished']} of {row['episodes']}",
            row["mean_return"],
            f"{row['slowest_ms_per_action']} ms",
        )
        for name, row in (("100", figures["expert"]), ("300", figures["expert_with_300_balls"]))
    ]
    return (
        f"{table(('Balls', 'Episodes finished', 'Mean steps', 'Slowest action'), rows)}\n\n"
        f"With every ball out, a single environment makes {number(figures['steps_per_second']['full box'])} "
        f"steps per second: {lead(figures['share_of_cartpole']['full box'])} CartPole's."
    )


def command(figures: Figures) -> str:
    policies = {
        "The expert's worst episode": lambda returns: returns["expert at worst"],
        "The right counter, repeated with no timing": lambda returns: returns["untimed counter"],
        "The best single move, repeated blindly": lambda returns: max(returns["one move"].values()),
        "Random play": lambda returns: returns["random"],
    }
    rows = [
        (name, *(f"{read(row['returns']):.2f}" for row in figures.values()))
        for name, read in policies.items()
    ]
    return table(("Return of", *(f"`{name}`" for name in figures)), rows)


def match3(figures: Figures) -> str:
    def row(name: str, routes: Figures) -> tuple[str, ...]:
        moves = f"{routes['mean_moves']:.2f} ± {routes['moves_ci95']:.2f}"
        return (
            name,
            f"{routes['at_maximum']} of {routes['boards']}",
            moves,
            seconds(routes["seconds_per_board"]),
        )

    rows, expert = [row("Random", figures["random"])], figures["expert"]
    if known := figures.get("reference"):
        theirs = f"{known['their_mean_moves']:.2f}", seconds(known["their_seconds_per_board"])
        rows += [row("Reference", known), ("The same, by the C++ solver on record", "all", *theirs)]
    for kind, searches in figures["hard"].items():
        rows += [row(f"{kind}, {search}", routes) for search, routes in searches.items()]
    return (
        f"{table(('5x6 boards', 'At the maximum', 'Mean moves', 'Time per board'), rows)}\n\n"
        f"Over {expert['episodes']} episodes of `Match3-v0` the expert clears {expert['tiles_per_drag']:.1f} "
        f"± {expert['tiles_ci95']:.1f} tiles per drag, in {seconds(expert['seconds_per_drag'])} each."
    )


def searches(figures: Figures) -> str:
    def quality(search: Figures) -> str:
        if search.get("optimal") == search["boards"]:
            return "all optimal"
        return f"{search['times_optimal']:.3f} times optimal" if "optimal" in search else ""

    rows = [
        (
            name,
            quality(s),
            s["boards"],
            f"{s['mean_length']:.1f}",
            seconds(s["seconds"]),
            seconds(s["slowest_seconds"]),
        )
        for name, s in figures["searches"].items()
    ]
    header = "Boards", "Against the known lengths", "Count", "Mean moves", "In all", "Slowest"
    first, later = figures["first_answer"], figures["later_answer"]
    return (
        f"{table(header, rows, 2)}\n\n"
        f"From an empty cache, `solve puzzle` gives its first answer in {seconds(first['seconds'])} and "
        f"{number(first['memory_mb'])} MB, compiling included. Then it takes {seconds(later['seconds'])}."
    )


def puzzle(figures: Figures) -> str:
    file = figures["long_file"]
    return (
        f"{searches(figures)} A file of {file['boards']:,} boards takes {seconds(file['one'])}, and "
        f"`--jobs 2` is {file['one'] / file['two']:.2f} times as fast."
    )
