"""JSON and tables: field names, and files as people save them."""

import csv
import gzip
import io
import json
import unicodedata
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

import msgspec
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstwire import conformance
from firstwire.errors import InputError
from firstwire.messages.stories import Story
from firstwire.readers.api import read, read_bytes, read_labelled, read_rows, story_from
from firstwire.settings import Settings

HEADER = ["id", "title", "text", "published"]
CELLS = [
    [
        "007",
        "Café fire in Zürich; two hurt",
        "It’s out, said “Löwen” staff.\nDamage: £5,000.",
        "2024-03-05 14:30",
    ],
    ["12", '"We won", says mayor', "São Tomé voted on Monday.", "2024-03-25 09:05"],
]
RECORDS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]
STORIES = [
    Story(id=id_, title=title, text=text, published=datetime.fromisoformat(f"{when}Z"))
    for id_, title, text, when in CELLS
]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def options(**changes):
    return Settings.of("classic", {f"read.{name}": value for name, value in changes.items()})


SAVED_AS = {
    "json lines": lines(RECORDS),
    "json lines with gaps": "\n" + lines(RECORDS).replace("\n", "\r\n\r\n"),
    "a list": json.dumps(RECORDS),
    "jq's output": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "an answer": json.dumps({"status": "ok", "response": {"tags": [], "results": RECORDS}}),
    "a titled answer": json.dumps({"title": "Today", "items": RECORDS}),
    "pages of answers": lines({"articles": [record]} for record in RECORDS),
    "by id": json.dumps({r["id"]: {k: v for k, v in r.items() if k != "id"} for r in RECORDS}),
    "by column": json.dumps({name: [record[name] for record in RECORDS] for name in HEADER}),
    "pandas": json.dumps({name: dict(enumerate(record[name] for record in RECORDS)) for name in HEADER}),
    "not a number": lines({**record, "source": float("nan")} for record in RECORDS),
    "csv": table([HEADER, *CELLS]),
    "semicolons": "sep=;\n" + table([HEADER, *CELLS], delimiter=";"),
    "tabs": table([HEADER, *CELLS], delimiter="\t"),
    "bars": table([HEADER, *CELLS], delimiter="|"),
    "other names": table([["Story ID", " HEADLINE", "body", "publishedAt (UTC)"], *CELLS]),
    "title and note": table([["Stories, by date"], [], HEADER, CELLS[0], [""] * 4, CELLS[1], ["Total: 2"]]),
    "joined files": table([HEADER, CELLS[0], HEADER, CELLS[1]]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_content_alone_tells_the_format(form):
    assert read_bytes(SAVED_AS[form].encode(), "upload") == STORIES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("form", ["json lines", "csv"])
def test_encodings_and_gzip_change_nothing(form, encoding):
    data = SAVED_AS[form].encode(encoding)
    assert read_bytes(data, "upload") == read_bytes(gzip.compress(data), "upload") == STORIES


def test_accents_typed_apart_are_composed():
    assert read_bytes(unicodedata.normalize("NFD", SAVED_AS["csv"]).encode(), "upload") == STORIES


def test_a_legacy_letter_far_into_a_file():
    filler = [[str(number), "Plain", "Plain words. " * 20, ""] for number in range(400)]
    late = ["last", "The café", "The café in Zürich is open.", ""]
    assert read_bytes(table([HEADER, *filler, late]).encode("cp1252"), "a.csv")[-1].title == "The café"
    data = lines(dict(zip(HEADER, cells, strict=True)) for cells in [*filler, late]).encode("cp1252")
    with pytest.raises(InputError, match=r"a.jsonl, line 401: .*--encoding"):
        read_bytes(data, "a.jsonl")
    assert read_bytes(data, "a.jsonl", options(encoding="cp1252"))[-1].title == "The café"


def test_a_workbook_is_read_past_its_cover_sheet():
    first, second = ([*cells[:3], datetime.fromisoformat(cells[3])] for cells in CELLS)
    second[0] = 12
    data = workbook(cover=[["Source", "the desk"]], one=[["March"], [], HEADER, first], two=[HEADER, second])
    assert read_bytes(data, "upload") == STORIES


def test_date_and_time_may_be_two_columns():
    data = workbook(news=[["Headline", "Date", "Time"], ["Dam opens", date(2024, 3, 5), time(14, 30)]])
    assert read_bytes(data, "a.xlsx")[0].published == datetime(2024, 3, 5, 14, 30, tzinfo=UTC)


def test_the_workbook_reader_conforms(tmp_path):
    (path := tmp_path / "a.xlsx").write_bytes(workbook(news=[["id", "title"], [1, "Dam opens"]]))
    conformance.check("reader", "xlsx", files=[path])


def test_tab_separated_files_need_not_quote():
    (story,) = read_bytes(b'title\ttext\n"We won" says mayor\tA 5" nail\n', "a.tsv")
    assert (story.title, story.text) == ('"We won" says mayor', 'A 5" nail')


def test_ids_stay_as_given_and_missing_ones_come_from_the_content():
    assert [story_from({"id": given, "title": "A"}).id for given in (0, 12, 12.0, "007")] == [
        "0",
        "12",
        "12",
        "007",
    ]
    story = {"title": "Dam opens", "text": "It is full.", "source": "Post"}
    assert (
        story_from(story).id
        == story_from({"Body": "It is full.", "headline": "Dam opens", "outlet": "Post"}).id
    )
    assert len({story_from(story | change).id for change in ({}, {"text": "Dry."}, {"source": "Mail"})}) == 3


def test_a_blank_field_gives_way_and_objects_give_their_name():
    story = story_from(
        {"title": "A", "content": None, "description": "B", "source": {"id": 1, "name": "Post"}}
    )
    assert (story.text, story.source) == ("B", "Post")
    assert story_from({"body_html": "<p>A &amp; B</p><p>C</p>"}).text == "A & B\n\nC"


def test_an_empty_story_and_half_an_emoji_do_not_stop_the_file():
    data = b'{"id": "a", "title": "", "text": ""}\n{"id": "b", "title": "Cut \\ud83d"}\n'
    assert [(story.id, story.title) for story in read_bytes(data, "a.jsonl")] == [("a", ""), ("b", "Cut ?")]


def test_fields_can_be_named():
    data = json.dumps(
        [{"Kopf": "Dam opens", "title": "Dr", "fields": {"body": "Full."}, "date": "soon"}]
    ).encode()
    (story,) = read_bytes(
        data, "a.json", options(fields={"title": "kopf", "text": "fields.body", "published": ""})
    )
    assert (story.title, story.text, story.published) == ("Dam opens", "Full.", None)
    with pytest.raises(InputError, match="no row has 'bdy'"):
        read_bytes(SAVED_AS["csv"].encode(), "a.csv", options(fields={"text": "bdy"}))


def test_a_message_comes_back_whole_unless_its_version_is_newer():
    when = datetime(2024, 3, 5, tzinfo=UTC)
    story = Story(
        id="a", title="A", feed="http://f.example", withdrawn=True, embargo=when, backlog=True, start=0
    )
    assert story_from(msgspec.to_builtins(story)) == story
    with pytest.raises(InputError, match="version 2"):
        story_from({"v": 2, "title": "A"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"title": "A"}\n\n{"title": oops}\n', "a.jsonl, line 3: this is not valid JSON"),
        ("a.jsonl", '{"title": "A"}\n{"title": "B"\n', "line 2: .*cut short"),
        ("a.jsonl", '{"title": "A"}\n7\n', "line 2: this is not a story"),
        ("a.jsonl", '{"name": "A"}\n', "line 1: there is no headline or text .*'name'.*--field"),
        ("a.jsonl", '{"id": "a", "sentences": ["Hello."]}\n', "firstwire segment"),
        ("a.json", '[\n{"title": "A"},\n{"title" "B"}]', "a.json, line 3: this is not valid JSON"),
        ("a.json", '[{"title": "A"}, {"text": {"en": "B"}}]', "item 2: a field holds an object"),
        ("a.csv", 'title,text\nA,"two\nlines"\nB,one,two\n', "line 4: the header has 2 cells"),
        ("a.csv", 'title,text\nA,B\nC,"never closed\nD,E\n', "line 3: a quoted cell"),
        ("a.csv", "id,title,text\n1,A,broken\nin two\n2,B,C\n", "line 3: the header has 3 cells"),
        ("a.csv", "title,date\nA,soon\n", "line 2: 'soon' is not a date"),
        ("a.csv", "A,B\nC,D\n", "line 1: no known column"),
        ("a.csv", "text,text\nC,D\n", "two columns are named"),
        ("a.xlsx", "not a zip", "does not open"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n", "firstwire segment"),
        ("a.pdf", "%PDF-1.7", "not in a format that Firstwire reads"),
    ],
)
def test_faults_name_the_place_and_the_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read_bytes(content.encode(), name)


def test_labels_are_kept_apart_from_stories(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(lines([RECORDS[1] | {"event": None}, RECORDS[0] | {"Event": 4}]))
    assert read_labelled(path) == [(STORIES[0], "4"), (STORIES[1], None)]
    assert read(path) == STORIES


class Sample(msgspec.Struct):
    tracker: Annotated[str, msgspec.Meta(min_length=1)]
    id: str | None = None
    title: str = ""
    label: Literal["yes", "no"] = "yes"


@pytest.mark.parametrize(
    "data",
    [
        b'{"tracker": "Dam", "id": 7, "label": "no"}\n{"tracker": "Port", "title": "Strike", "note": 1}\n',
        b"My samples\n\nTracker;ID;Headline;Label\nDam;7;;No\nPort;;Strike;\n",
        workbook(one=[["tracker", "id", "title", "label"], ["Dam", 7, None, "NO"], ["Port", None, "Strike"]]),
    ],
    ids=["jsonl", "csv", "xlsx"],
)
def test_other_tables_are_read_the_same_way(tmp_path, data):
    (path := tmp_path / "samples").write_bytes(data)
    assert read_rows(path, Sample) == [Sample("Dam", "7", label="no"), Sample("Port", title="Strike")]


def test_a_bad_row_of_another_table_is_named(tmp_path):
    (path := tmp_path / "samples.csv").write_text("tracker,id\nDam,7\n,8\n")
    with pytest.raises(InputError, match=r"samples.csv, line 3: it has no `tracker`"):
        read_rows(path, Sample)


NAMES = st.sampled_from(
    ["id", "uri", "title", "text", "date", "items", "pubstatus", "bodies", "value", "v", "x"]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=5),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.dictionaries(NAMES, ANY_JSON))
def test_any_json_gives_well_typed_stories_or_a_named_fault(value):
    try:
        stories = read_bytes(json.dumps(value).encode(), "a.json")
    except InputError as error:
        assert str(error).startswith("a.json")
    else:
        assert msgspec.json.decode(msgspec.json.encode(stories), type=list[Story]) == stories
