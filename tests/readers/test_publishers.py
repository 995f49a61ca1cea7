"""Feeds, agency formats and pages. Every story here is invented."""

import json
from datetime import UTC, datetime

import pytest

from firstwire import conformance
from firstwire.errors import InputError
from firstwire.readers.api import read, read_bytes, read_opml
from firstwire.readers.markup import plain_text

WHEN, LATER = datetime(2024, 3, 5, 14, 30, tzinfo=UTC), datetime(2024, 3, 6, 9, tzinfo=UTC)
TITLE, TEXT = "Café & dam reopen", "The dam is full.\n\nBoats are back."
XML_TITLE, HTML = "Café &amp; dam reopen", "<p>The dam is <b>full</b>.</p><p>Boats are back.</p>"
STAMP = "2024-03-05T15:30:00+01:00"


def rss(item="", title=XML_TITLE, link="https://www.post.example/dam", date="Tue, 05 Mar 2024 09:30:00 EST"):
    return f"""<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
    <title>The Post</title><link>https://www.post.example/</link><item><title>{title}</title><link>{link}</link>
    <description>Short.</description><content:encoded><![CDATA[{HTML}]]></content:encoded>
    <pubDate>{date}</pubDate>{item}</item></channel></rss>"""


def g2(meta="", version=1):
    return f"""<n:newsMessage xmlns:n="http://iptc.org/std/nar/2006-10-01/"><n:itemSet>
    <n:newsItem guid="photo"><n:itemMeta><n:itemClass qcode="ninat:picture"/></n:itemMeta></n:newsItem>
    <n:newsItem guid="urn:newsml:post.example:20240305:dam" version="{version}">
    <n:itemMeta><n:versionCreated>{STAMP}</n:versionCreated>{meta}</n:itemMeta>
    <n:contentMeta><n:headline role="hld:sub">Boats</n:headline>
    <n:headline>{XML_TITLE}</n:headline></n:contentMeta>
    <n:contentSet><n:inlineXML><html xmlns="http://www.w3.org/1999/xhtml"><head><title>Slug</title></head>
    <body>{HTML}</body></html></n:inlineXML></n:contentSet></n:newsItem></n:itemSet></n:newsMessage>"""


def newsml1(status="Usable", more="", version=1):
    return f"""<NewsML><NewsItem><Identification><NewsIdentifier><ProviderId>post.example</ProviderId>
    <DateId>20240305</DateId><NewsItemId>dam</NewsItemId><RevisionId>{version}</RevisionId>
    <PublicIdentifier>urn:newsml:post.example:20240305:dam:{version}</PublicIdentifier></NewsIdentifier>
    </Identification><NewsManagement><ThisRevisionCreated>20240305T153000+0100</ThisRevisionCreated>
    <Status FormalName="{status}"/>{more}</NewsManagement><NewsComponent>
    <NewsLines><HeadLine>{XML_TITLE}</HeadLine></NewsLines>
    <NewsComponent><Role FormalName="Contact"/><ContentItem><DataContent>Ring us</DataContent></ContentItem>
    </NewsComponent><ContentItem><DataContent><![CDATA[{HTML}]]></DataContent></ContentItem>
    </NewsComponent></NewsItem></NewsML>"""


def nitf(attributes="", more="", identifier="dam"):
    return f"""<!DOCTYPE nitf SYSTEM "nitf-3-4.dtd"><nitf><head><title>Slug</title><docdata {attributes}>
    <doc-id id-string="{identifier}" regsrc="post.example"/><date.issue norm="20240305T143000Z"/>{more}
    </docdata></head><body><body.head><hedline><hl1>Caf&eacute; & dam reopen</hl1></hedline></body.head>
    <body.content><media><media-caption>A boat</media-caption></media>{HTML}</body.content></body></nitf>"""


def ninjs(**fields):
    return json.dumps({"uri": "urn:newsml:post.example:20240305:dam", **fields})


FORMATS = {
    "rss 2": rss(),
    "rss, malformed": "\n" + rss(title="Caf&eacute; & dam reopen", item="<br>"),
    "rss 1": f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
        xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><link>https://post.example/</link></channel>
        <item><title>{XML_TITLE}</title><description><![CDATA[{HTML}]]></description><dc:date>{STAMP}</dc:date>
        </item></rdf:RDF>""",
    "atom": f"""<!-- <html> --><feed xmlns="http://www.w3.org/2005/Atom"><link href="https://post.example/"/><entry>
        <title>{XML_TITLE}</title><updated>2024-04-01T00:00:00Z</updated><published>{STAMP}</published>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{HTML}</div></content></entry></feed>""",
    "json feed": json.dumps(
        {
            "version": "https://jsonfeed.org/version/1.1",
            "home_page_url": "https://post.example/",
            "items": [{"id": 1, "title": TITLE, "content_html": HTML, "date_published": STAMP}],
        }
    ),
    "ninjs 1": ninjs(headline=TITLE, body_xhtml=HTML, versioncreated=STAMP),
    "ninjs 2": ninjs(
        headlines=[{"role": "sub", "value": "Boats"}, {"role": "main", "value": TITLE}],
        bodies=[{"contenttype": "text/html", "value": "<p>Other</p>"}, {"role": "text", "value": TEXT}],
        versioncreated=STAMP,
    ),
    "ninjs 3": ninjs(
        headlines=[{"value": TITLE}],
        bodies=[{"contentType": "text/html", "value": HTML}],
        versionCreated=STAMP,
    ),
    "newsml-g2": g2(),
    "newsml 1": newsml1(),
    "nitf": nitf(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_story(name):
    (story,) = read_bytes(FORMATS[name].encode(), "download")
    assert (story.title, story.text, story.published, story.source) == (TITLE, TEXT, WHEN, "post.example")
    assert story.id and not story.withdrawn and not story.embargo


@pytest.mark.parametrize(
    ("reader", "example"),
    [
        ("feed", rss()),
        ("jsonfeed", FORMATS["json feed"]),
        ("ninjs", FORMATS["ninjs 2"]),
        ("newsml-g2", g2()),
        ("newsml-1", newsml1()),
        ("nitf", nitf()),
        (
            "html",
            f"<!doctype html><html><title>{XML_TITLE}</title><body><article>{HTML * 9}</article></html>",
        ),
        ("jsonl", '{"title": "Dam opens"}\n{"title": "Boats are back"}\n'),
        ("json", '[{"title": "Dam opens"}, {"title": "Boats are back"}]'),
        ("csv", "id,title,text\n1,Dam opens,Boats are back.\n"),
        ("text", f"{TITLE}\n\n{TEXT}"),
    ],
    ids=lambda value: value[:10],
)
def test_readers_conform(tmp_path, reader, example):
    (path := tmp_path / "example").write_text(example, "utf-8")
    conformance.check("reader", reader, files=[path])


@pytest.mark.parametrize("declared", ['<?xml version="1.0" encoding="koi8-r"?>', ""])
def test_a_feed_in_a_legacy_encoding(declared):
    title = "Плотина снова открыта, и лодки вернулись на озеро после долгой зимы"
    assert read_bytes((declared + rss(title=title)).encode("koi8-r"), "a.xml")[0].title == title


def one(text, name="download"):
    (story,) = read_bytes(text.encode(), name)
    return story


def test_feed_items_ids_links_and_sources():
    assert one(rss()).id == "https://www.post.example/dam"
    assert one(rss('<guid isPermaLink="false">17</guid>')).id == "17"
    assert one(rss(link="/dam"), "https://post.example/rss").url == "https://post.example/dam"
    assert one(rss('<source url="https://mail.example/rss">Mail</source>')).source == "mail.example"


def test_a_feed_item_with_a_bad_date_is_kept_undated(caplog):
    assert one(rss(date="soon")).published is None
    assert one(rss(date="01/02/2024")).published is None
    assert "--date-order" in caplog.text


def test_an_emoji_written_in_halves_does_not_cost_the_feed():
    assert one(rss(title="Dam opens &#55357;&#56832;")).title == "Dam opens \ufffd\ufffd"


def test_what_is_not_a_whole_feed_is_refused():
    assert read_bytes(b'<rss version="2.0"><channel/></rss>', "feed") == []
    for body, cause in (
        (rss()[:-40], "cut short"),
        ("<html>Not found</html>", "this is html"),
        ("", "empty"),
    ):
        with pytest.raises(InputError, match=cause):
            read_bytes(body.encode(), "feed", formats=("feed", "jsonfeed"))
    with pytest.raises(InputError, match=r"a.xml, line \d+: the XML is broken"):
        one(g2()[:-40], "a.xml")


@pytest.mark.parametrize(
    ("first", "kill"),
    [
        (FORMATS["ninjs 1"], ninjs(pubstatus="canceled")),
        (FORMATS["ninjs 3"], ninjs(pubStatus="withheld")),
        (g2(), g2('<n:pubStatus qcode="stat:canceled"/>', version=2)),
        (g2(), g2("<n:embargoed/><n:edNote>Embargoed until she speaks</n:edNote>", version=2)),
        (newsml1(), newsml1("Canceled", version=2)),
        (nitf(), nitf('management-status="canceled" management-doc-idref="dam"', identifier="kill-9")),
        (nitf(), nitf('management-status="withheld"', '<du-key key="dam" version="2"/>', "dam_2")),
    ],
    ids=range(7),
)
def test_a_withdrawal_names_the_story_that_it_withdraws(first, kill):
    may_return = "cancel" not in kill.lower()
    first, kill = one(first), one(kill)
    assert kill.withheld == may_return
    assert (kill.id, kill.source, kill.withdrawn) == (first.id, first.source, True)


@pytest.mark.parametrize(
    "item",
    [
        ninjs(headline=TITLE, versioncreated=STAMP, embargoed="2024-03-06T09:00:00Z"),
        ninjs(headlines=[{"value": TITLE}], embargoedUntil="2024-03-06T09:00:00Z"),
        g2("<n:embargoed>2024-03-06T09:00:00Z</n:embargoed>"),
        newsml1(
            "Embargoed",
            '<StatusWillChange><FutureStatus FormalName="Usable"/>'
            "<DateAndTime>2024-03-06T09:00:00Z</DateAndTime></StatusWillChange>",
        ),
        nitf(more='<date.release norm="2024-03-06T09:00:00Z"/>'),
    ],
    ids=range(5),
)
def test_embargoes_are_carried_and_never_dropped(item):
    assert (one(item).embargo, one(item).withdrawn) == (LATER, False)
    with pytest.raises(InputError, match=r"download.*'noon' is not a date"):
        one(item.replace("2024-03-06T09:00:00Z", "noon"))


def test_an_article_page_gives_the_article_alone():
    body = "".join(
        f"<p>Engineers opened gate {gate} of the dam, and the lake fell by a metre.</p>" for gate in range(9)
    )
    story = one(
        f"""<!doctype html><html><head><title>Post</title><link rel="canonical" href="https://post.example/dam">
        <script type="application/ld+json">{{"@graph": [{{"headline": "{XML_TITLE} | Post",
        "datePublished": "{STAMP}"}}]}}</script></head><body><nav><a href="/">Weather</a></nav>
        <article><h1>{XML_TITLE}</h1>{body}</article><footer>We use cookies</footer></body></html>"""
    )
    assert (story.title, story.published, story.url) == (TITLE, WHEN, "https://post.example/dam")
    assert story.text == plain_text(body)


def test_plain_text_has_a_headline_only_if_there_is_more():
    story = one(f"{TITLE}\n\n{TEXT}\n".replace("\n", "\r\n"), "a.txt")
    assert (story.title, story.text) == (TITLE, TEXT)
    assert one("The dam is full.", "a.txt").text == "The dam is full."


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("a<b>b</b> <!-- c --><script>d</script>e", "ab e"),
        ("<p>a\n b<br>c</p>d<ul><li>e<li>f</ul>", "a b\nc\n\nd\n\ne\nf"),
        ("<table><tr><td>a<td>b</table><pre>c\nd</pre>", "a b\n\nc\nd"),
        ("3 < 4 &amp; AT&T\0", "3 < 4 & AT&T"),
        ("<p></p>", ""),
    ],
)
def test_markup_becomes_paragraphs(html, text):
    assert plain_text(html) == text


def test_a_folder_is_read_in_publication_order_past_what_is_not_news(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.xml").write_text(rss(title="Later", date=LATER.isoformat()))
    (tmp_path / "sub" / "b.xml").write_text(nitf())
    (tmp_path / ".DS_Store").write_text("Hidden")
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\0")
    assert [story.title for story in read(tmp_path)] == [TITLE, "Later"]
    assert "photo.jpg" in caplog.text


def test_opml_need_not_be_well_formed(tmp_path):
    (path := tmp_path / "feeds.opml").write_text(
        """<opml><head><title>Mine</title></head><body><outline text="News & views">
        <outline text="Post &amp; Mail" description="The "best" news" xmlUrl="https://a.example/?x=1&region=uk"/>
        <outline xmlUrl="https://b.example/?x=1&amp;y=2"/><outline xmlUrl="https://b.example/?x=1&amp;y=2"/>
        </outline></body></opml>"""
    )
    assert [(feed.url, feed.name) for feed in read_opml(path)] == [
        ("https://a.example/?x=1&region=uk", "Post & Mail"),
        ("https://b.example/?x=1&y=2", None),
    ]
    with pytest.raises(InputError, match="feed add"):
        read(path)
