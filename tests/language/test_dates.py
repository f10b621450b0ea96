from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triaxis.language.dates import find_periods

WEDNESDAY = datetime(2024, 3, 13, 15, tzinfo=UTC)


def cases(table):
    return [tuple(cell.strip() for cell in line.split("|")) for line in table.strip().splitlines()]


def read(text, **options):
    """Write each period as its first and last day, or as its only day."""
    days = [(p.start.date(), p.end.date() - timedelta(days=1)) for p in find_periods(text, WEDNESDAY, **options)]
    return ", ".join(str(first) if first == last else f"{first} {last}" for first, last in days)


MESSAGES = cases("""
I adopted a cat YESTERDAY | 2024-03-12
the day before yesterday, and tonight | 2024-03-11, 2024-03-13
twenty-one days ago | 2024-02-21
a couple of days ago | 2024-03-10 2024-03-12
two weeks ago | 2024-02-25 2024-03-02
two weekends ago | 2024-03-02 2024-03-03
3 years ago | 2021-01-01 2021-12-31
in 3 days | 2024-03-16
last week | 2024-03-04 2024-03-10
the week before last | 2024-02-26 2024-03-03
last weekend | 2024-03-09 2024-03-10
this weekend | 2024-03-16 2024-03-17
next month | 2024-04-01 2024-04-30
last Fri | 2024-03-08
Tuesday last week | 2024-03-05
last summer | 2023-06-01 2023-08-31
the past 10 days | 2024-03-03 2024-03-13
the other day | 2024-03-06 2024-03-12
We went out on Friday | 2024-03-08
I'll fly on Monday | 2024-03-18
I booked a room for October | 2024-10-01 2024-10-31
at 2023-05-08T10:00:00Z | 2023-05-08
Monday, 8 May 2023 | 2023-05-08
May 8th, 2023 | 2023-05-08
25/12/2023 or 12/26/2023 | 2023-12-25, 2023-12-26
in 2022 | 2022-01-01 2022-12-31
summer 2021 | 2021-06-01 2021-08-31
in June last year | 2023-06-01 2023-06-30
mid-May 2023 | 2023-05-11 2023-05-20
the end of the month | 2024-03-21 2024-03-31
the last week of August 2023 | 2023-08-25 2023-08-31
the first weekend of June 2023 | 2023-06-03 2023-06-04
the week before 8 May 2023 | 2023-05-01 2023-05-07
the Friday before May 8, 2023 | 2023-05-05
two days after Christmas 2022 | 2022-12-27
between March and May 2021 | 2021-03-01 2021-05-31
from November to February 2021 | 2020-11-01 2021-02-28
from 2019 to 2021 | 2019-01-01 2021-12-31
May 3-5, 2023 | 2023-05-03 2023-05-05
on 1 March I left | 2024-03-01
on 3 May we leave | 2024-05-03
the last day of May 2023 | 2023-05-31
2023年5月8日（周一） | 2023-05-08
last Thanksgiving | 2023-11-23
前天和昨天 | 2024-03-11, 2024-03-12
上周三下午去了医院 | 2024-03-06
上周末 | 2024-03-09 2024-03-10
上个月15号 | 2024-02-15
去年 | 2023-01-01 2023-12-31
今年3月 | 2024-03-01 2024-03-31
三天前 | 2024-03-10
两个月前 | 2024-01-01 2024-01-31
最近7天 | 2024-03-06 2024-03-13
2025年4月8日 | 2025-04-08
在2023-05-08开会 | 2023-05-08
二〇二三年十二月二十一日 | 2023-12-21
预约了4月8号 | 2024-04-08
20号见 | 2024-03-20
2022年3月到5月 | 2022-03-01 2022-05-31
2022年3至5月 | 2022-03-01 2022-05-31
3月5日到8日 | 2024-03-05 2024-03-08
去年年底 | 2023-11-01 2023-12-31
2023年第二季度 | 2023-04-01 2023-06-30
去年国庆节 | 2023-10-01
""")

QUERIES = cases("""
What did I read in July? | 2023-07-01 2023-07-31
What happened in March? | 2024-03-01 2024-03-31
What is on next week? | 2024-03-18 2024-03-24
from February to April | 2024-02-01 2024-04-30
on 29 February | 2024-02-29
9月中旬我去了哪里 | 2023-09-11 2023-09-20
3月下旬 | 2023-03-21 2023-03-31
8月初 | 2023-08-01 2023-08-10
下半年 | 2023-07-01 2023-12-31
""")

NOT_DATES = cases("""
may I come in | this may help | these 2 may be wrong | we march on | they sat down in the sun | room 2019
version 1.2.2019 | 10.13.2019.4 | in 2000 words | 01/02/2024 | February 30, 2023 | 2023-13-45 | 99999 years ago
April said hello | every Monday | my last day at work | I fall asleep | 学了3个月 | 2月30日 | 坐2号线
my last year of college | 每周三 | 一周三次
""")


@pytest.mark.parametrize(("text", "expected"), MESSAGES)
def test_a_message_is_read_against_its_own_time(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(("text", "expected"), QUERIES)
def test_a_query_means_the_latest_period_that_has_begun(text, expected):
    assert read(text, prefer_past=True) == expected


@pytest.mark.parametrize("text", [text for row in NOT_DATES for text in row])
def test_lookalikes_and_impossible_dates_are_left_out(text):
    assert read(text) == ""


def test_days_are_those_of_the_anchors_offset():
    zone = timezone(timedelta(hours=8))
    (period,) = find_periods("today", datetime(2024, 3, 13, 1, tzinfo=zone))
    assert period.start == datetime(2024, 3, 12, 16, tzinfo=UTC)


def test_spans_point_into_the_original_text():
    text = "İzmir was warm Last Week, 昨天也是"
    assert [text[slice(*period.span)] for period in find_periods(text, WEDNESDAY)] == ["Last Week", "昨天"]


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    pieces=st.lists(st.sampled_from([text for text, _ in MESSAGES + QUERIES]) | st.text(max_size=3), max_size=4),
    joiner=st.sampled_from(["", " ", " to ", "到", " the day before "]),
    day=st.datetimes() | st.sampled_from([datetime.min, datetime.max]),  # noqa: DTZ901
    hours=st.integers(-12, 14),
    prefer_past=st.booleans(),
)
def test_any_text_and_anchor_give_ordered_periods(pieces, joiner, day, hours, prefer_past):
    text, position = joiner.join(pieces), 0
    anchor = day.replace(tzinfo=timezone(timedelta(hours=hours)))
    for start, end, span in find_periods(text, anchor, prefer_past=prefer_past):
        assert start.astimezone(UTC) < end.astimezone(UTC)
        assert position <= span[0] < span[1] <= len(text)
        position = span[1]
