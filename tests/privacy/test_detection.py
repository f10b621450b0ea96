"""What the default detector finds, and what it leaves alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import run_python
from triaxis import Settings
from triaxis.privacy.rewriting import merged
from triaxis_presidio import PresidioDetector
from triaxis_presidio.prefilter import Clue, clues_in
from triaxis_presidio.text import plain, values_only

pytestmark = pytest.mark.xdist_group("presidio")

DETECTOR = PresidioDetector(Settings())
# Made-up keys are joined here, so that scanners do not take this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

FOUND = {
    "CREDIT_CARD": [
        "Charge «4111 1111 1111 1111» please",
        "«4111-1111-1111-1111» 12/29",
        "since 2024 «5555 5555 5555 4444» 12/29",
        "use «2223003122003222».",
        "«3782 822463 10005»",
        "我用«4111111111111111»付款",
        "«４１１１１１１１１１１１１１１１»",
        "«4111\u00a01111\u00a01111\u00a01111»",
        "17,«4111111111111111»,Ana",
        "the card I lost was «501800000009»",
        "my card number is «4111 1111 1111 1112»",
        "银行卡号：«6222020200112233445»",
    ],
    "IBAN_CODE": [
        "Pay «DE89 3704 0044 0532 0130 00» today",
        "pay «be68 5390 0754 7034» from this week",
        "汇到«GB82WEST12345698765432»吧",
    ],
    "BANK_ACCOUNT": ["My account number is «000123456789».", "routing_no=«021000021»"],
    "US_SSN": ["It is «536-22-8471»", "ssn «536228471»", "SSN: «123-45-6789»"],
    "UK_NINO": ["mine is «AB 12 34 56 C»"],
    "CN_RESIDENT_ID": ["我的身份证是«11010519491231002X»请保密"],
    "NATIONAL_ID": ["My passport number is «X1234567».", "护照号«E12345678»快过期了"],
    "EMAIL_ADDRESS": ["Write to «ana.o'neil+x@example.org».", "«bob@corp.internal»", "邮箱是«li@example.cn»谢谢"],
    "PHONE_NUMBER": ["«+351 912 345 678»", "«(212) 555-0142»", "他是«13812345678»吗", "ring me on «555 0142»"],
    "IP_ADDRESS": ["from «203.0.113.7»", "«2001:db8::1»"],
    "CREDENTIAL": [
        "My password is «hunter2».",
        "my password is «swordfish» and I live in Porto",
        "The passphrase is «purple monkey dishwasher».",
        'the password for my bank is "«open sesame 9»"',
        "I changed my password to «Tr0ub4dor&3» today",
        "wifi password: «$unny-Day!»",
        '{"dbPassword": "«s3cret»", "port": 1}',
        "DB_PASSWORD=«letmein»",
        "我的密码是«abc123»别告诉别人",
        "my PIN is «4821»",
        f"api_key = '«{BODY}»'",
        f"use «sk-proj-{BODY}» for it",
        f"«ghp_{BODY}»",
        f"密钥«AKIA{'ABCDEFGH23456789'}»泄露了",
        f"Authorization: Bearer «{BODY}»",
        f"«eyJ{BODY}.{BODY}.{BODY}»",
        "postgresql://app:«p@ss»@db/main",
        f"«-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----» is it",
    ],
}
ORDINARY = [
    "In 2019-2023 I paid $1,299.99, then €1250000, at 10:30-11:45 on 2024-03-15 and 15.03.2024.",
    "2024年3月15日10点30分花了1299元",
    "I forgot my password. My password is too weak, and the password was stolen.",
    "The secret is love, a token of thanks. Use a password to protect it.",
    "password = input('Password: ')",
    "password: ${DB_PASSWORD}",
    "My passport is expiring in 2026. See you @ 5, on version 1.2.3.",
    "我忘记密码了，密码是什么？",
    "my password is [CREDENTIAL]",
]


def found(text):
    return [(text[start:end], kind) for start, end, kind in merged(DETECTOR.detect(text))]


@pytest.mark.parametrize(("kind", "marked"), [(kind, text) for kind, texts in FOUND.items() for text in texts])
def test_a_value_is_found_to_the_character(kind, marked):
    value = marked.partition("«")[2].partition("»")[0]
    assert found(marked.replace("«", "").replace("»", "")) == [(value, kind)]
    assert kind in DETECTOR.types


@pytest.mark.parametrize(
    "text",
    [
        *ORDINARY,
        "I take vitamin B12, see main.py, order 1234567890",
        "pi is near 3.4111111111111111, and the tweet is 1541815603606036480",
        "ISBN 9780306406157, at 1718000000123",
    ],
)
def test_ordinary_text_holds_nothing(text):
    assert found(text) == []


def test_ordinary_messages_do_not_import_presidio(tmp_path):
    code = """
import sys
from tests.support import HashingEmbedder
from triaxis import Memory
assert "triaxis_presidio" not in sys.modules
with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"worker": False, "drain_seconds": 0}) as memory:
    memory.add(sys.argv[2:], user_id="ana")
print("triaxis_presidio" in sys.modules, "presidio_analyzer" in sys.modules)
"""
    assert run_python(code, tmp_path, *ORDINARY) == "True False"


VALUES = [text.partition("«")[2].partition("»")[0] for kind in FOUND if kind != "CREDENTIAL" for text in FOUND[kind]]
PIECES = st.one_of(
    st.sampled_from(
        [*VALUES, "call ", " card ", "ssn ", "912-70-1234", "::1", "1:2:3:4:5:6:7:8", "030 1234", "a@b.co"]
    ),
    st.text("0123456789", min_size=1, max_size=6),
    st.text(" -.()+:@/,\nxAB和５", max_size=3),
)


@settings(max_examples=1000)
@given(st.lists(PIECES, max_size=8).map("".join), st.integers(0, 30), st.integers(0, 3))
def test_the_prefilter_skips_nothing_that_presidio_would_flag(text, cut, length):
    from triaxis_presidio.analysis import analyse

    text = plain(text[:cut] + text[cut + length :])
    values = values_only(text)
    assert len(values) == len(text)
    assert list(analyse(text, values, clues_in(values))) == list(analyse(text, values, list(Clue)))


@pytest.mark.parametrize(
    "filler", ["a-", "1", "1 ", "a.", "@a.", "eyJ", "password ", "pin for ", "://a:", "::", "ab12"]
)
def test_a_secret_is_found_after_a_very_long_awkward_text(filler):
    text = filler * (60_000 // len(filler)) + "; a@example.org, 4111111111111111"
    assert found(text)[-1] == ("4111111111111111", "CREDIT_CARD")
