import textwrap
import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from firth import Tokenizer
from firth.text.vocabulary import Vocabulary
from firth.text.words import pack, split


def shown(text, **options):
    return " | ".join(" ".join(sentence) for sentence in Tokenizer(**options).sentences(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. We left!  Why?", "it rained . | we left ! | why ?"),
        ("i went home. then i slept", "i went home . | then i slept"),
        ('"Stop!" he said. “No.” She left.', '" stop ! " he said . | " no . " | she left .'),
        ("Mr. J. R. Smith met Dr. Who.", "mr. j . r . smith met dr. who ."),
        ("The U.S. Army left at 9 p.m. It rained.", "the u.s. army left at 9 p.m. | it rained ."),
        ("See No. 5. No. It is I. Go.", "see no . 5 . | no . | it is i . | go ."),
        (
            "It cost $1,000.50 at 10:30, on example.com.",
            "it cost $ 1,000.50 at 10:30 , on example . com .",
        ),
        ("Don’t say 'can't'--or… _this_ a_b", "don't say ' can't ' — or ... this a_b"),
        ("A well-known ﬁne soft\xadhyphen <unk>.", "a well - known fine softhyphen <unk> ."),
        ("1. First point. 2. Second.", "1 . first point . | 2 . second ."),
        ("« Viens ! » dit-il. « Non. » Il part.", "« viens ! » dit - il . | « non . » | il part ."),
        ("– Что? – спросил он. Я ушёл.", "– что ? – спросил он . | я ушёл ."),
        ("नमस्ते दुनिया। यह किताब है।", "नमस्ते दुनिया । | यह किताब है ।"),
        ("你好。“我是学生。”他说", '你 好 。 | " 我 是 学 生 。 " | 他 说'),
        ("น้ำดี", "น้ำ ดี"),
        ("안녕 하세요. 네.", "안녕 하세요 . | 네 ."),
        ("هل أنت هنا؟ نعم.", "هل أنت هنا ؟ | نعم ."),
        ("ΟΔΟΣ İzmir 👩‍👩‍👧!", "οδος izmir 👩‍👩‍👧 !"),
        ("the cat sat\nthe dog ran\nNew York hotels\ncheap flights", None),
        ("Chapter One\nIt was dark.", "chapter one | it was dark ."),
        (
            "The cat sat on the\nmat. It ran to Mr.\nSmith.",
            "the cat sat on the mat . | it ran to mr. smith .",
        ),
        (" \n\n", ""),
        ("<s> I am Sam. </s> <s>Sam I am</s>", "i am sam . | sam i am"),
        (
            "Turn on the lights\nSet a short timer\nShow me my inbox\nPlay some music .",
            None,
        ),
        ("Turn on the kitchen lights please\nWhat is the weather like today ?", None),
        ("Sue has now moved to the U.S.\nTom still lives down on Main St.\nAnn stayed .", None),
        ("i met ms. jones at acme inc. today", "i met ms . jones at acme inc. today"),
    ],
)
def test_prose(text, expected):
    assert shown(text) == (text.lower().replace("\n", " | ") if expected is None else expected)
    assert shown(unicodedata.normalize("NFD", text)) == shown(text)
    assert shown(text.replace("\n", "\r\n")) == shown(text.replace("\n", "\r")) == shown(text)


SENTENCES = [
    "On the first morning of the voyage, Mr. Harte climbed up and looked for the coast of France.",
    "It had gone.",
    '"Where are we, and why is the sea so very green?" he asked of a sailor called Long Tom.',
    "Nobody in that large and dirty ship could tell him, not even the cook from New York.",
    "So he went below again.",
]


@pytest.mark.parametrize("width", [30, 45, 60, 72, 80, 100])
@pytest.mark.parametrize("between", ["\n\n", "\n", "\n    "])
def test_layout_does_not_change_the_sentences(width, between):
    paragraphs = [" ".join(SENTENCES[i:] + SENTENCES[:i]) for i in range(5)]
    expected = [Tokenizer()(s) for i in range(5) for s in SENTENCES[i:] + SENTENCES[:i]]
    wrapped = between.join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    by_line = "\n".join(s for i in range(5) for s in SENTENCES[i:] + SENTENCES[:i])
    for text in wrapped, between.join(paragraphs), by_line, " ".join(paragraphs):
        assert Tokenizer().sentences(text) == expected


def test_options():
    assert shown("One. Two\nthree.", lines=True, keep_case=True) == "One . Two | three ."
    assert shown("A  b, cé", unit="char") == "a ▁ b , ▁ c é"
    assert shown("A\vb\xa0c\0D.\r\n\n", pretokenized=True) == "A\vb\xa0c D. | "
    assert shown(" A  b \nc", unit="char", pretokenized=True) == "A ▁ b | c"
    assert shown("A-b c. D e.", custom=str.split) == "A-b c. | D e."


WORD = r"(?:(?!\p{Han})[\p{L}\p{N}]\p{M}*)+"
PLAIN_TWIN = regex.compile(rf"{WORD}(?:['’]{WORD})*|--+|\S\p{{M}}*")


@given(
    st.text("abZéЯß7 \n'’-!?\"(क\u093f漢€😀", max_size=40).filter(
        lambda t: not regex.search(r"(^|[\s'’-])\p{M}", t)
    )
)
def test_tokens_are_those_of_a_regular_expression(text):
    found = [(t.start, t.end) for sentence in Tokenizer().spans(text) for t in sentence]
    assert found == [match.span() for match in PLAIN_TWIN.finditer(text)]


@given(st.text(max_size=60), st.sampled_from(["word", "char"]))
def test_offsets_lead_back_to_any_text(text, unit):
    tokenizer = Tokenizer(unit=unit)
    tokens = [token for sentence in tokenizer.spans(text) for token in sentence]
    assert [token.token for token in tokens] == tokenizer(text)
    assert all(a.end <= b.start for a, b in zip(tokens, tokens[1:], strict=False))  # noqa: RUF007
    covered = "".join(token.written for token in tokens)
    assert [c for c in covered if c.isalnum()] == [c for c in text if c.isalnum()]


@given(
    st.lists(
        st.binary(max_size=30) | st.sampled_from([b" ", b"\n", b"x" * 11, b"x" * 12]), max_size=60
    )
)
def test_ids_are_those_of_a_dictionary(parts):
    text = b"".join(parts) + b"\n"
    expected = [word for word in regex.split(rb"[ \t\r\0\n]", text) if word]
    for words, spelt in (split(text), expected), (pack(parts), parts):
        numbers = {b"<unk>": 0, b"<s>": 1, b"</s>": 2}
        vocabulary, ids = Vocabulary.numbering(words)
        assert ids.tolist() == [numbers.setdefault(word, len(numbers)) for word in spelt]
        assert vocabulary.find(words).tolist() == ids.tolist()
        assert vocabulary.find(pack([b"x" * 4000]))[0] == -1
