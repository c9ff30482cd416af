"""The exports of labelling, survey and screening tools, which are known by their fields."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from scantly.io._cells import as_text
from scantly.io._names import ASIDES, TEXT_NAMES, plain

Table = dict[str, Sequence[Any]]

_CHOICES = re.compile(r"""['"](choices|taxonomy|labels)['"]: *\[""")
_ONE_CONTROL = re.compile(r"""\{['"](choices|taxonomy)['"]: *\[""")
_NOT_DATA = r"(?!data\.).*"
ANSWERS = ("accept", "reject", "ignore", "")
_QUALTRICS = (
    r"(start|end|recorded) ?date|status|ip ?address|progress|duration.*|finished|response ?id"
    r"|recipient.*|external ?(data)? ?reference|location ?l(at|ong)itude|distribution ?channel"
    r"|user ?language|q (recaptcha|relevantid).*"
)
_SURVEYMONKEY = (
    r"(respondent|collector) ?id|(start|end) ?date|ip address|email address|(first|last) ?name"
    r"|custom data.*"
)
_SUBHEADINGS = {"open ended response", "response", "response id"}
_BIBLIOGRAPHIES = {
    r"TY  - [A-Z]+\n[A-Z]\w  - ": "a RIS bibliography",
    r"@[A-Za-z]+\{[^\s,]+,\n\s*\w+ *=": "a BibTeX bibliography",
    r"<\?xml |<rdf:RDF": "XML",
}
_RAYYAN = re.compile(r"RAYYAN-(INCLUSION|LABELS): *([^|]*)")


class Export(NamedTuple):
    """What a tool's own rules say about a table. The default says nothing."""

    title: str = ""
    bookkeeping: str = "(?!)"
    """A pattern for the plain names of the columns that hold neither features nor tags."""
    tag_columns: Sequence[str] = ()
    id_column: str | None = None
    answer_column: str | None = None
    """Says whether each row's tags were accepted, rejected or passed over."""
    tag_separator: str | None = None
    convert: Callable[[Table], Table] = dict

    def keeps(self, plain_name: str) -> bool:
        """Whether the column is the tool's own bookkeeping."""
        return bool(re.fullmatch(self.bookkeeping, plain_name))

    def controls(self, columns: list[Any]) -> list[Any]:
        """Label Studio's flat exports do not say which of the columns were answers."""
        if self.title != "Label Studio" or len(columns) < 2:
            return []
        others = [column for column in columns if column.stem not in TEXT_NAMES | ASIDES]
        if len(others) == len(columns):
            others.remove(max(others, key=lambda column: column.wordiness()))
        return others


def survey_header(
    top: list[tuple[int, Sequence[Any]]], position: int
) -> tuple[list[str], slice] | None:
    """The header's cells and positions, if it has the further rows of Qualtrics or SurveyMonkey."""
    rows = [[as_text(cell) for cell in cells] for _, cells in top[: position + 3]]
    for last in range(len(rows) - 1, max(0, position - 1), -1):
        has_ids = any(cell.startswith('{"ImportId"') for cell in rows[last])
        words = _SUBHEADINGS.intersection(map(plain, rows[last]))
        # "Response" heads ordinary columns too, but then it is in the header's first row.
        if has_ids or (words and (last > position or words == {"response id"})):
            first = max(0, min(position, last - 1 - has_ids))
            columns = zip_longest(*rows[first : last + 1 - has_ids], fillvalue="")
            return [next(filter(None, names), "") for names in columns], slice(first, last + 1)
    return None


def are_marked(cells: Sequence[Any]) -> bool:
    """Whether the cells hold tags as Annif or fastText writes them."""
    marks = [re.match(r"(<\w+:\S*>|__label__)|\w+://", as_text(cell)) for cell in cells]
    return all(marks) and any(mark and mark[1] for mark in marks)


def span_label(item: Any) -> Any:
    """doccano gives a span as its start, its end and its label."""
    return item[2] if type(item) is list and [*map(type, item)] == [int, int, str] else item


def chosen_paths(value: dict[str, Any]) -> list[str] | None:
    """The choices in one of Label Studio's values, which gives a nested choice as its path."""
    for key in ("choices", "taxonomy", "labels"):
        if isinstance(value.get(key), list):
            return [as_text(path).replace("\n", " / ") for path in value[key]]
    return None


def bibliography(start: str) -> str | None:
    """What a reference manager's other exports are. As lines, each field would become a row."""
    found = (what for opening, what in _BIBLIOGRAPHIES.items() if re.match(opening, start.lstrip()))
    return next(found, None)


def recognise_export(table: Table) -> Export:
    names = {plain(name): name for name in table}
    if "answer" in names and _holds_answers(table[names["answer"]]):
        return Export(
            "Prodigy",
            r"answer|label|accept|options|spans|tokens|score|priority|view id|session id|timestamp"
            r"|(input|task) hash|annotator id|(meta|config)\..*",
            [names[name] for name in ("accept", "label") if name in names][:1],
            answer_column=names["answer"],
            tag_separator="",
            convert=_prodigy_labels,
        )
    results = next((name for name in ("annotations", "completions") if name in table), None)
    has_data = any(name.startswith("data.") for name in table)
    if has_data and not results and "predictions" in table:
        # Tasks that nobody has labelled yet.
        return Export("Label Studio", _NOT_DATA)
    if results and has_data:
        return Export(
            "Label Studio",
            _NOT_DATA,
            [results],
            tag_separator="",
            convert=lambda piece: piece | _label_studio_results(results, piece.get(results, ())),
        )
    has_log = {"annotation id", "annotator"} <= {*names} and {"lead time", "created at"} & {*names}
    if has_log or any(_ONE_CONTROL.search(str(cells[:100])) for cells in table.values()):
        return _flat_label_studio(table)
    if {"item type", "manual tags"} <= names.keys():
        both = [names[name] for name in ("manual tags", "automatic tags") if name in names]
        filled = [name for name in both if any(table[name])] or both
        return Export("Zotero", "(?!)", filled[:1], names.get("key"), tag_separator=";")
    if {"id", "label"} <= names.keys() and _is_doccano([*names], table[names["label"]]):
        return Export("doccano", tag_separator="#")
    if "notes" in names and any(_RAYYAN.search(as_text(cell)) for cell in table[names["notes"]]):
        return _rayyan(names["notes"], table[names["notes"]], names.get("key"))
    if {"responseid", "response id"} & names.keys() and {"startdate", "start date"} & names.keys():
        return Export("Qualtrics", _QUALTRICS)
    if {"respondent id", "collector id"} <= names.keys():
        return Export("SurveyMonkey", _SURVEYMONKEY)
    return Export()


def _rayyan(name: str, notes: Sequence[Any], key: str | None) -> Export:
    """The label is the decision that all reviewers agree on, if the file has any decisions."""
    is_screened = any("RAYYAN-INCLUSION" in as_text(cell) for cell in notes)

    def labels(cell: Any) -> list[str]:
        found = dict(_RAYYAN.findall(as_text(cell)))
        if not is_screened:
            return found.get("LABELS", "").split(",")
        decisions = set(re.findall(r'=> *"([^"]+)"', found.get("INCLUSION", "")))
        return list(decisions) if len(decisions) == 1 else []

    bookkeeping = r"year|month|day|issn|volume|issue|pages|url|doi|(pubmed|pmc) id"
    return Export(
        "Rayyan", bookkeeping, [name], key, convert=lambda t: t | {name: [*map(labels, t[name])]}
    )


def _is_doccano(names: list[str], labels: Sequence[Any]) -> bool:
    """Its early versions call the text "data", and later ones add a column of comments."""
    is_joined = "#" in "".join(map(as_text, labels))
    is_plain = names == ["id", "text", "label", "comments"]
    return is_plain or (is_joined and not {"comments", "data"}.isdisjoint(names))


def _holds_answers(cells: Sequence[Any]) -> bool:
    """A few others are slips, which the reader reports."""
    given = [plain(text) for text in map(as_text, cells) if text]
    return 2 * sum(answer in ANSWERS for answer in given) > len(given)


def _prodigy_labels(table: Table) -> Table:
    """A task with options has its labels in `accept`, and a yes/no task has one in `label`."""
    if "accept" not in table:
        return table
    cells = [table.get(key) or [None] * len(table["accept"]) for key in ("label", "options")]
    accepted = []
    for chosen, label, options in zip(table["accept"], *cells, strict=True):
        if isinstance(chosen, list):
            # An option that is only numbered is known by its text.
            texts = {str(option.get("id")): option.get("text") for option in _objects(options)}
            chosen = [(isinstance(key, int) and texts.get(str(key))) or key for key in chosen]
        accepted.append(label if chosen in (None, "") else chosen)
    return table | {"accept": accepted}


def _label_studio_results(name: str, tasks: Sequence[Any]) -> Table:
    """One column with all of each task's choices, and one for each control, such as "topic"."""
    columns: dict[str, list[list[Any]]] = {name: [[] for _ in tasks]}
    for row, annotations in enumerate(tasks):
        done = [each for each in _objects(annotations) if not each.get("was_cancelled")]
        for annotation in [each for each in done if each.get("ground_truth")] or done:
            for result in _objects(annotation.get("result")):
                if _CHOICES.search(str(value := result.get("value"))):
                    for key in (name, f"{name}.{result.get('from_name')}"):
                        columns[key] = columns.get(key) or [[] for _ in tasks]
                        columns[key][row].append(value)
    return {**columns} if tasks else {}


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _flat_label_studio(table: Table) -> Export:
    """In CSV and JSON-MIN, a row's one choice is bare, and several are an object."""
    controls = [name for name, cells in table.items() if _CHOICES.search(str(cells))]
    bookkeeping = r"annotator|annotation id|(created|updated) at|lead time|agreement"
    return Export("Label Studio", bookkeeping, controls, tag_separator="")
