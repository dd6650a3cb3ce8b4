"""Reads a language model's reply: first its final answer, and then the moves in that.

It needs no environment, and takes time in step with the reply's length. Whatever is not plainly the final
answer raises `ValueError`, with a reason that the model can act on.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

MAX_REPLY, MAX_ANSWER = 1_000_000, 20_000  # in characters
_UNCLEAR = 'it is unclear which moves you chose; write only those after "Answer:"'


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


# Thoughts, and the marks of an answer.
_TAG = _pattern(
    r"""[<\[\u25c1](?: (?P<end>/|\|end_of_)? (?:\|begin_of_)?
        (?P<thought>think(?:ing)?|thoughts?|reasoning|scratchpad|analysis|reflection) \|? [>\]\u25b7]
      | (?P<final>\|channel\|>final<\|message\|>) | \|\w{1,20}\|>
      | (?:/s|eos|end_of_turn|/(?:final_)?answer)> )"""
)
_MARK = re.compile(r"[Aa](?:nswer|NSWER)(?![a-z])|\\(?:boxed|fbox)\b")
_COLON = _pattern(r"""[*_"'}\ ]{0,6} (?:\(\w{1,9}\)[*\ ]{0,3})? (?:is[*_\ ]{0,4}:|[:=\uff1a])""")
_LEAD = r"""(?:^|[\n.!?,;{])[\W\d_]{0,12}
    (?:(?:so|thus|therefore|hence|then|ok|okay|wait|no|actually|i\ think|i\ believe|here\ is|here's|the|my|our
    |final|correct|corrected|revised|updated|best|right|optimal|shortest|next|text|textbf)[\W_]{1,4}){0,6}"""
_OPENS_SENTENCE = _pattern(_LEAD + r"\Z")
_DISOWNED = _pattern(r"(?:(?:wrong|incorrect|bad|example|previous|of|this|that)\ |[\"'`\u201c])\Z")
_ANNOUNCED, _ALONE = _pattern(r"answer\ is[\W_]*\Z"), _pattern(r"\n[\W_]*\Z")
_LAST_WORDS = _pattern(
    _LEAD
    + r"""(?: (?:answer|move|solution|route|swap)\ is\b | (?:action|moves?|solution|route|path|swap)[*_"]*:)
    (?P<answer>[^\n]*)\Z"""
)
_TAKEN_BACK = _pattern(
    r"""\b(?: scratch\ that | correction | on\ second\ thought | i\ meant | changed?\ my\ mind
    | (?:that|this)(?:\ answer)?(?:'s|\ is|\ was)
      \ (?:wrong|incorrect|illegal|a\ mistake|not\ (?:right|correct))
    | (?:wait|actually|oops|sorry|hmm|but)\b[^\n]{0,80}
      \b(?:wrong|mistake|instead|should\ be|better|fails|illegal)
    | (?:wait|actually|oops|no),\W{1,3}
      (?:no|(?:\w{1,5}\ )?(?:up|down|left|r\d+c\d+)|(?:go\ |move\ )?right) )\b
    | (?:^|[\n.])[\W_]{0,6}(?:or|alternatively)\b"""
)

# The extent of an answer.
_LATEX = [
    (re.compile(r"\\(?:to|(?:long|left|longleft)?[rR]ightarrow)(?![a-z])"), " \u2192 "),
    (
        re.compile(
            r"\\(?:left|right)(?=[(\[\])|.\\])\.?|\\(?:boxed|fbox|text[a-z]{0,2}|math[a-z]{2,3})(?= ?\{)"
        ),
        "",
    ),
    (re.compile(r"_\{(\d{1,3})\}|(?<=\b[rc])_(?=\d)|(?<=\dc)_(?=\d)"), r"\1"),
    (re.compile(r"\\(?:q?quad|[ ,;:!()\[\]{}\\])|```(?:text|json|plaintext|python)?|[$`{}]|\*\*"), " "),
    (re.compile(r"[^\S\n]+"), " "),
]
_LIST_NUMBER = re.compile(
    r"(?im)^ ?(?:\d{1,4}[.)]|[*\u2022]) (?=\S)|\b(?:step \d{1,4} ?[:.)-]|move \d{1,4} ?:)"
)
_PART = re.compile(r"""\n|(?<=[.!]) (?=[A-Z])|(?=, ?\n? ?"\w{1,30}" ?:)""")  # lines, sentences, JSON fields
_ASIDE = re.compile(r"(?<=[\w)] )\(([^()]*)\)")
_REASON = _pattern(
    r"(?:,?\ (?:which|because|since|to\ solve|solving)|\ ?[-\u2013\u2014]\ ?(?:this|that|it))\b.*"
)
_GOES_ON = _pattern(r"\W*(?:then|next|and|finally|after|followed)\b.*\b(?:up|down|left|right|\d+|r\d+c\d+)\b")
_DOUBT = _pattern(
    r"\b(?:not|no|never|cannot|avoid|or|either|instead|but|if|unless|maybe|wrong|mistake|bad|illegal)\b|n't|\?"
)
_REPEAT = _pattern(r"\b(?:twice|thrice|times|again|x\ ?\d+|\d+x|two|three|four)\b|\w\ ?[*\xd7]\ ?\d")

# The words of an answer. Any other might change the meaning, so it is refused.
_FILLERS = frozenset(
    """a action and at begin blank blue by cell choose dark drag empty first finally followed from
    gem go green heart hold i i'll in into it its let's light move moves my next okay ok one orb path pick
    pink play purple red route select slide space start starting step swap take tap the then tile tiles to
    will with yellow""".split()  # noqa: SIM905
)
_DIRECTION_OF_LETTER = {"u": "up", "r": "right", "d": "down", "l": "left"}
_TOKEN = _pattern(
    r"""(?P<cell>\br(?:ow)?\ ?(\d{1,3})\ ?,?\ ?c(?:ol(?:umn)?)?\ ?(\d{1,3})\b)
    | (?P<pair>[(\[]\ ?(\d{1,3})\ ?,\ ?(\d{1,3})\ ?[)\]])
    | (?P<release>\b(?:release|let\ (?:it\ )?go|drop)\b)
    | \bpick(?:\ it)?[\ -]up\b
    | (?P<direction>(?:\bto\ the\ |(?<!the\ ))
        \b(?:(?:up|down)[-_]?(?:left|right)|up|down|left|right)(?:wards?)?\b)
    | (?P<letters>\b[urdl]+\b) | (?P<number>\b\d{1,9}\b) | (?P<word>[^\W_][\w']*(?<!'))
    | <?-+>? | =>| [>\u2192](?=\ ?[\w(\["']) | \.(?!\.) | [\s,;:!()\[\]"'*_=\u2013\u2014\u2194\u2705\u2713]
    | (?P<other>.)"""
)


class Token(NamedTuple):
    kind: str  # cell, pair (in brackets), number, direction, letters, release, or a word that fills
    text: str
    numbers: tuple[int, ...] = ()  # a cell's row and column, from 1, or a number

    @property
    def directions(self) -> list[str]:
        """Such as "up" and "down-left"."""
        if self.kind == "letters":
            return [_DIRECTION_OF_LETTER[letter] for letter in self.text]
        return ["-".join(re.findall("up|down|left|right", self.text))] * (self.kind == "direction")


def final_answer(reply: str, only_one: bool = False) -> str:
    """What follows the last mark of an answer or, without one, the whole reply. Thoughts do not count.

    With `only_one`, no earlier answer may name other moves.
    """
    if len(reply) > MAX_REPLY:
        raise ValueError(f"it is over the limit of {MAX_REPLY:,} characters")
    text = without_thoughts(reply)
    if starts := answer_starts(text):
        answer, remark = _answer_and_remark(_plain(text[starts[-1] :]))
        if _TAKEN_BACK.search(remark):
            raise ValueError('it takes its answer back; end with the new moves after "Answer:"')
        if only_one and len(starts) > 1:
            _require_the_same_moves(answer, (text[start:stop] for start, stop in pairwise(starts)))
    elif not (answer := _last_words(text)):
        if re.search(r"[a-z][.!?]\s++[A-Z]", text):  # prose
            raise ValueError(_UNCLEAR)
        answer = _plain(text) if len(text) <= MAX_ANSWER else text
    if len(answer) > MAX_ANSWER:
        raise ValueError(f"its answer is over the limit of {MAX_ANSWER:,} characters")
    if _DOUBT.search(answer):
        raise ValueError(_UNCLEAR)
    if _REPEAT.search(answer):
        raise ValueError("it seems to repeat a move by a count; write out each move")
    return _without_asides(answer).strip()


def _require_the_same_moves(answer: str, earlier: Iterable[str]) -> None:
    moves = _moves_named(answer)
    for text in dict.fromkeys(earlier):
        if _moves_named(_answer_and_remark(_plain(text))[0]) not in ([], moves):
            raise ValueError("it gives several answers; give only one")


def _moves_named(answer: str) -> list[object]:
    """Its directions, cells and numbers, whatever words stand between them."""
    matches = _TOKEN.finditer(_without_asides(answer[:MAX_ANSWER]))
    tokens = [_token(match) for match in matches if match.lastgroup not in (None, "word", "other")]
    return [move for token in tokens for move in token.directions or token.numbers]


def without_thoughts(reply: str) -> str:
    """A chat template may hold the opening tag, so a closing tag alone ends a thought too."""
    kept, start, opened = list[str](), 0, ""
    for tag in _TAG.finditer(reply):
        name = (tag["thought"] or "").lower()
        if not opened:
            kept.append(reply[start : tag.start()])
            kept = [] if tag["final"] or tag["end"] else kept
            opened = "" if tag["end"] else name
        elif tag["end"] and name == opened:
            opened = ""
        start = tag.end()
    if opened:
        raise ValueError("it ends inside its thoughts, with no answer after them")
    return "\n\n".join([*kept, reply[start:]]).replace("\r\n", "\n").strip()


def answer_starts(text: str) -> list[int]:
    """Where each marked answer begins: after "Answer:" or its like, or at a box."""
    starts, is_labelled, boxes = list[int](), False, set[str]()
    for mark in _MARK.finditer(text):
        before, after = text[max(mark.start() - 60, 0) : mark.start()], text[mark.end() : mark.end() + 200]
        if mark[0][0] != "\\":
            if (label := _label_length(before, mark[0], after)) is not None:
                is_labelled = True
                starts.append(mark.end() + label)
        elif _ANNOUNCED.search(before):
            is_labelled = True
            starts.append(mark.start())
        elif starts and not re.search(
            r"\w[^\w\n]*+\n", text[max(starts[-1], mark.start() - 200) : mark.start()]
        ):
            continue  # it belongs to the answer that has just begun
        elif _ALONE.search(before) or not (is_labelled or _DOUBT.search(re.split(r"[\n.!?]", before)[-1])):
            starts.append(mark.start())
            boxes.add(after.partition("}")[0])
    if len(boxes) > 1 and not is_labelled:  # they may be the steps of one answer, or several answers
        raise ValueError(_UNCLEAR)
    return starts


def _label_length(before: str, word: str, after: str) -> int | None:
    """How much of what follows the word "answer" belongs to a label, if it is one."""
    if before.endswith(("<", "<final_")) and after.startswith(">"):
        return 1
    if colon := _COLON.match(after):
        is_key = colon[0].startswith(('"', "'"))
        is_label = word[0] == "A" or before.lower().endswith("final ") or _OPENS_SENTENCE.search(before)
        return colon.end() if is_key or (is_label and not _DISOWNED.search(before[-12:])) else None
    is_heading = re.match(r"[*_ ]*\n", after) and re.search(r"(?i)(?:^|\n)[#*_ ]*(?:final )?\Z", before)
    return 0 if is_heading else None


def _last_words(text: str) -> str:
    """The moves in a last sentence such as "So the answer is up." or "Action: up"."""
    start = max(text.rfind("\n"), text.rfind(". ", 0, -1), len(text) - 2000, 0)
    if not (found := _LAST_WORDS.search(text, start)):
        return ""
    if re.fullmatch(r"(?i) right\W*", found["answer"]) and found[0].lower().count(" is right"):
        raise ValueError(_UNCLEAR)
    return _plain(found["answer"])


def _plain(text: str) -> str:
    """Without the markup of LaTeX and Markdown. Each item of a list starts with a dash."""
    text = unicodedata.normalize("NFKC", text)
    for markup, replacement in _LATEX:
        text = markup.sub(replacement, text)
    if re.match(r"\s*1\. ", text):
        text = re.sub(r"(?<=\S) \d{1,4}\. (?=\S)", ", ", text)
    return _LIST_NUMBER.sub("- ", text)


def _answer_and_remark(text: str) -> tuple[str, str]:
    """An answer is a list, or a sentence and the moves after it. In a plug-in's words, it is a paragraph."""
    lead = re.match(r"(?:[^\w\n]*+\n|[_ ])*+", text)
    is_below, text = bool(lead and "\n" in lead[0]), text[lead.end() if lead else 0 :]
    if items := re.match(r"(?:\s*+- .*+(?:\n(?!- | ?- |\n).*+(?=\n ?- ))?)+", text):
        return items[0], text[items.end() :]
    first, *later = _PART.split(text)
    parts, has_own_words = [first], is_below and _kinds(_without_asides(first[:MAX_ANSWER])) is None
    for part in later:
        is_open = parts[-1].rstrip().endswith((",", "[", ">", "\u2192", " then", " and"))
        if not (is_open or (has_own_words and part) or _GOES_ON.match(part) or _continues(part, is_below)):
            break
        parts.append(part)
    return "\n".join(parts), "\n".join(later[len(parts) - 1 :])


def _continues(part: str, is_below: bool) -> bool:
    """Whether a part is more moves, and not a remark or a board that is drawn after the answer."""
    kinds = _kinds(part) or []
    if not set(kinds) - {"word"} or (set(kinds) == {"number"} and len(kinds) > 1):
        return False
    if not is_below and part.lstrip().startswith("- "):
        return False
    if "word" in kinds and not is_below and not part.startswith(","):
        raise ValueError(_UNCLEAR)  # more moves, or the same ones in other words
    return True


def _without_asides(answer: str) -> str:
    """Without reasons and what stands in brackets, as in "up (slides the 5), which solves it"."""

    def kept(aside: re.Match[str]) -> str:
        if re.fullmatch(r"\d+ (?:moves?|steps?)", aside[1]):  # a count, unless it asks for repeats
            return aside[0] * (aside.end() < len(answer.rstrip(". ")) or len(re.findall(r"\w+", answer)) < 4)
        return aside[0] * (_kinds(aside[1]) is not None and not re.match(r"(?i)tile|slide|moves ", aside[1]))

    return _REASON.sub("", _ASIDE.sub(kept, answer))


def _kinds(text: str) -> list[str] | None:
    try:
        return [token.kind for token in tokens_in(text)]
    except ValueError:
        return None


def tokens_in(answer: str) -> list[Token]:
    """The words of an answer that names moves and nothing else."""
    tokens = []
    for match in _TOKEN.finditer(answer):
        if not (kind := match.lastgroup):
            continue
        if kind == "other" or (kind == "word" and match[0].lower() not in _FILLERS):
            raise ValueError(f'it is unclear what "{match[0][:20]}" means; write only moves after "Answer:"')
        tokens.append(_token(match))
    return tokens


def _token(match: re.Match[str]) -> Token:
    return _token_of(match.lastgroup, match[0])


@lru_cache(4096)
def _token_of(kind: str, text: str) -> Token:
    return Token(kind, text.lower(), tuple(map(int, re.findall(r"\d+", text))))


def cell_name(cell: int, columns: int) -> str:
    return f"r{cell // columns + 1}c{cell % columns + 1}"


def cell_number(token: Token, rows: int, columns: int) -> int:
    row, column = token.numbers
    if not (1 <= row <= rows and 1 <= column <= columns):
        raise ValueError(f"r{row}c{column} is off the board, which runs from r1c1 to r{rows}c{columns}")
    return (row - 1) * columns + column - 1
