"""Reads score files: CSV with a header, Bob's and PyEER's lists, and square matrices."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from biostation.calibration.evaluation.listing import Listing
from biostation.core.arrays import unpack_arrays
from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes, read_text
from biostation.core.files.table import MOST_MEGABYTES, Column, Table, parse_table
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels, rows_by_label
from biostation.edge.fusion.fitted import DAMAGE

MOST_MATCHERS = 16
MOST_MATRIX_PEOPLE = 2000


def _column(spellings: str) -> Column:
    return Column(spellings.split()[0], frozenset(spellings.split()))


GENUINE = _column("genuine isgenuine label class match mated target")
CLIENT = _column("client clientid claimed claimedid reference biorefsubjectid biorefreferenceid")
PERSON = _column("person personid subject realid trueid probesubjectid probereferenceid")
PROBE = _column("probe probeid attempt query file testlabel probekey")
MATCHER = _column("matcher trait modality system")
SCORE = _column("score scores similarity distance")
QUALITY = _column("quality")
COUNTER = _column("id index row trial number no unnamed0 date time")
LAYOUTS = (GENUINE,), (CLIENT, PERSON), (CLIENT, PROBE)

BOB_HEADINGS = {2: "genuine score", 4: "client person probe score", 5: "client model person probe score"}
LABELS = dict.fromkeys("1 +1 1.0 true yes y genuine mated target client match".split(), True)  # noqa: SIM905
LABELS |= dict.fromkeys("0 -1 0.0 false no n impostor imposter nonmated nontarget nonmatch".split(), False)  # noqa: SIM905
_NUMBER = re.compile(r"[-+]?([\d.,]*\d\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_NUMBER_PADDING = re.compile(r"^0+(?=\d+$)|(?<=\d)\.0$")  # that a spreadsheet takes off, or pandas adds
_QUALITY_OF = re.compile(r"(.+?)[\W_]*quality|quality[\W_]*(.+)", re.IGNORECASE)


def read_scores(path: Path, name: str | None = None) -> list[Listing]:
    """A listing for each matcher in the file. A lone one takes `name`, or else the file's."""
    if path.suffix.lower() == ".npz":
        listings = _matrices(path)
    else:
        text = read_text(path, MOST_MEGABYTES)
        width = _bare_width(text)
        if width in (1, 3) and "," not in text and ";" not in text:
            remedy = "For PyEER's lists, add --impostors FILE or --true-pairs FILE."
            raise InputError(f"{path} does not say which scores are genuine", remedy)
        bare = width in BOB_HEADINGS
        listings = _listings(_headed(path, text, BOB_HEADINGS[width]) if bare else parse_table(path, text, *LAYOUTS))
    if name and len(listings) > 1:
        raise InputError(f"{path} holds {len(listings)} matchers, so it cannot be {name!r}", "Give it without a name.")
    return [replace(listings[0], name=name)] if name else listings


def read_pyeer(genuine: Path, impostor: Path, name: str | None = None) -> Listing:
    """Two files with a score at the end of each line."""
    sides = []
    for path in (genuine, impostor):
        text = read_text(path, MOST_MEGABYTES)
        width = _bare_width(text)
        table = _headed(path, text, "other " * (width - 1) + "score") if width else parse_table(path, text, (SCORE,))
        sides.append(table.numbers(SCORE, gaps_allowed=True))
    scores = np.concatenate(sides)
    return Listing(name or genuine.stem, scores, np.arange(len(scores)) < len(sides[0]), np.ones_like(scores))


def read_pyeer_searches(path: Path, true_pairs: Path, name: str | None = None) -> Listing:
    """Lines of `query template score`, and lines of `query template` for the pairs that are genuine."""
    scored = _headed(path, read_text(path, MOST_MEGABYTES), "probe client score")
    mated = _headed(true_pairs, read_text(true_pairs, MOST_MEGABYTES), "probe client")
    pairs = set(zip(mated.texts(PROBE), mated.texts(CLIENT), strict=True))
    probes, clients = scored.texts(PROBE), scored.texts(CLIENT)
    genuine = np.array([pair in pairs for pair in zip(probes, clients, strict=True)])
    scores, persons = scored.numbers(SCORE, gaps_allowed=True), _owners(np.array(probes), np.array(clients), genuine)
    ones = np.ones_like(scores)
    return Listing(name or path.stem, scores, genuine, ones, np.array(clients), persons, np.array(probes))


def _bare_width(text: str) -> int:
    """The words on a line of a list that has no header, or 0 for any other file."""
    lines = [line.split() for line in islice(io.StringIO(text, None), 100) if line.strip() and line[0] != "#"]
    return len(lines[0]) if lines and all(_NUMBER.fullmatch(words[-1]) for words in lines) else 0


def _headed(path: Path, text: str, headings: str) -> Table:
    numbered = [(number, line.split()) for number, line in enumerate(io.StringIO(text, None), 1)]
    rows = {number: words for number, words in numbered if words and not words[0].startswith("#")}
    table = Table(path, headings.split(), list(rows.values()), list(rows))
    if not rows:
        raise InputError(f"{path}: there are no scores", "Export it again.")
    for row, words in enumerate(table.rows):
        if len(words) != len(table.headings):
            raise table.error_at(row, f"{len(words)} values stand where {len(table.headings)} belong")
    return table


def _listings(table: Table) -> list[Listing]:
    genuine, *labels = _identities(table)
    listings = [Listing(name, x, genuine, q, *labels) for name, (x, q) in _score_columns(table).items()]
    if table.has(MATCHER, SCORE):
        matchers = rows_by_label(_filled(table, MATCHER))
        listings = [replace(listings[0][rows], name=name) for name, rows in matchers.items()]
    if not 0 < len(listings) <= MOST_MATCHERS:
        cause = f"{table.path} holds the scores of {len(listings)} matchers"
        raise InputError(cause, f"Give it a column called score, or a column for each of up to {MOST_MATCHERS}.")
    return listings


def _identities(table: Table) -> tuple[Flags, Labels | None, Labels | None, Labels | None]:
    """Genuine, client, person and probe, each worked out from the others where the table does not say."""
    clients, persons, probes = (_filled(table, c) if table.has(c) else None for c in (CLIENT, PERSON, PROBE))
    if clients is not None and persons is not None:
        _require_one_spelling(table, {*clients.tolist(), *persons.tolist()})
    if not table.has(GENUINE):
        if persons is None:  # as `biostation score` prints them
            persons = np.array([PureWindowsPath(file).parent.name for file in table.texts(PROBE)])
        return np.asarray(clients == persons), clients, persons, probes
    words = [re.sub(r"(?<=[a-z])[\W_]", "", word.casefold()).replace(",", ".") for word in table.texts(GENUINE)]
    if unknown := [row for row, word in enumerate(words) if word not in LABELS]:
        raise table.error_at(unknown[0], f"genuine is {table.texts(GENUINE)[unknown[0]][:40]!r}, not 1 or 0")
    genuine = np.array([LABELS[word] for word in words])
    if clients is not None and persons is None and probes is not None:
        persons = _owners(probes, clients, genuine)
    if clients is None or persons is None:
        return genuine, None, None, probes
    if (wrong := genuine & (clients != persons)).any():
        raise table.error_at(int(wrong.argmax()), "the trial is genuine, but its client and its person differ")
    return genuine, clients, persons, probes


def _require_one_spelling(table: Table, names: set[str]) -> None:
    """Taken for two people, `Ada` and `ada`, or `007` and `7`, would turn genuine trials into false matches."""
    spellings: dict[str, str] = {}
    for name in sorted(names):
        plain = _NUMBER_PADDING.sub("", unicodedata.normalize("NFKC", name).casefold())
        if (first := spellings.setdefault(plain, name)) != name:
            raise InputError(f"{table.path}: {name!r} may or may not be {first!r}", "Spell each person one way.")


def _owners(probes: Labels, clients: Labels, genuine: Flags) -> Labels:
    owners = dict(zip(probes[genuine].tolist(), clients[genuine].tolist(), strict=True))
    return np.where(genuine, clients, [owners.get(probe, f"owner of {probe}") for probe in probes.tolist()])


def _filled(table: Table, column: Column) -> Labels:
    cells = table.texts(column)
    for row, cell in enumerate(cells):
        if not 0 < len(cell) <= 250:
            raise table.error_at(row, f"{column.name} is empty or longer than 250 characters")
    return np.array(cells)


def _score_columns(table: Table) -> dict[str, tuple[Floats, Floats]]:
    """The column `score`, or else every other column of numbers, each with its quality if it has one."""
    if table.has(SCORE):
        return {table.path.stem: (table.numbers(SCORE, gaps_allowed=True), _qualities(table, QUALITY))}
    known = (GENUINE, CLIENT, PERSON, PROBE, COUNTER)
    by_place = replace(table, headings=[f"column{place}" for place in range(len(table.headings))])
    columns = {}
    for place, heading in enumerate(map(str.strip, table.headings)):
        other = heading and all(column.unit_in(heading) is None for column in known)
        if other and any(_NUMBER.fullmatch(row[place].strip()) for row in table.rows):
            if heading in columns:
                raise InputError(f"{table.path}: two columns are called {heading!r}", "Rename one.")
            columns[heading] = Column(heading, frozenset({f"column{place}"}))
    qualities = {(m[1] or m[2]).casefold(): columns.pop(h) for h in list(columns) if (m := _QUALITY_OF.fullmatch(h))}
    if unmatched := qualities.keys() - map(str.casefold, columns):
        raise InputError(f"{table.path}: {unmatched.pop()!r} has a quality but no scores", "Spell the two alike.")
    return {
        name: (
            by_place.numbers(column, gaps_allowed=True),
            _qualities(by_place, qualities.get(name.casefold(), QUALITY)),
        )
        for name, column in columns.items()
    }


def _qualities(table: Table, column: Column) -> Floats:
    if not table.has(column):
        return np.ones(len(table.rows))
    qualities = np.nan_to_num(table.numbers(column, gaps_allowed=True), nan=1.0)
    if (outside := (qualities < 0) | (qualities > 1)).any():
        raise table.error_at(int(outside.argmax()), f"{column.name} is not from 0 to 1")
    return qualities


def _matrices(path: Path) -> list[Listing]:
    """Square matrices of the same people: a row for each client, a column for each probe, genuine on the diagonal."""
    try:
        arrays = unpack_arrays(read_bytes(path, MOST_MEGABYTES))
    except DAMAGE:
        raise InputError(f"{path}: this is not a NumPy archive of plain arrays", "Save it with numpy.savez.") from None
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "fiu"}
    sizes: Sequence[int] = list({size for matrix in matrices.values() for size in matrix.shape})
    if len(sizes) != 1 or sizes[0] > MOST_MATRIX_PEOPLE or len(matrices) > MOST_MATCHERS:
        cause = f"{path} does not hold 1 to {MOST_MATCHERS} square matrices of one size"
        raise InputError(cause, f"Give each a row and a column for each of up to {MOST_MATRIX_PEOPLE} people.")
    clients, persons = np.indices((sizes[0], sizes[0])).reshape(2, -1)
    return [
        Listing(name, matrix.ravel().astype(np.float64), clients == persons, np.ones(matrix.size), clients, persons)
        for name, matrix in matrices.items()
    ]
