import base64
import re

from biostation.calibration.report import Page, Section, Table, Verdict, plot

HOSTILE = '<script>alert("$x^$")</script>'


def test_users_text_stays_text_in_a_page_and_its_plots():
    section = Section(HOSTILE, [HOSTILE, Table([HOSTILE], [[HOSTILE], [Verdict.FAIL]])], Verdict.PASS)
    with plot(section, HOSTILE) as figure:
        figure.subplots().set_title(HOSTILE)
    html = Page(HOSTILE, HOSTILE, [section]).html()
    picture = base64.b64decode(re.search(r'base64,([^"]+)', html)[1]).decode()
    assert "<script" not in html + picture
    assert "$x^$" in picture
    assert 'class="badge fail"' in html
