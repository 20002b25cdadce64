"""Briefs and formatted reports, in real Chromium. Logs are imported, so that little is played."""

import json
import uuid

from playwright.sync_api import expect

from tests.server.rig import BEARER

REPORT = """# Release check

The port is ~~8080~~ **9090**, in __init__.py. See [the guide](https://example.invalid/guide).

- [x] Unit tests
- [ ] Login tests

9. Build
10. Ship `dist`
    - Only *once*

| Suite | Time | Command |
|---|--:|---|
| login | 12 s | `make login | tee login.log` |

> Mind the cache.

```html
<script>window.ran = true</script>
```

<script>window.ran = true</script> <img src=x onerror="window.ran = true">
[one](javascript:window.ran=true) [two](JaVa&#83;cript:window.ran=true) [three](//example.invalid)
[four](data:text/html,x) [five](/api/open) ![chart](https://example.invalid/chart.png)

[^1]: Footnote
"""


def event(kind, /, **data):
    return {"type": f"voice/{kind}", "data": data}


def briefed(key, detail, ending=None):
    """A task whose result was spoken as a brief: heard to its end, unless `ending` says else."""
    task, said = {"taskId": f"task-{key}"}, {"utteranceId": key}
    heard = [event("sentence-heard", **said, sentence=n) for n in range(1 if ending else 2)]
    return [
        event("task-delegated", **task, taskSessionId="gone", input="Check.", transcriptDelta=""),
        event("task-observation", **task, status="running"),
        event("task-observation", **task, **said, status="completed", type="result", detail=detail),
        event("utterance-start", **task, **said, role="assistant", kind="report"),
        event("utterance-text", **said, sentences=["In brief.", "There's more."], brief=True),
        *heard,
        ended(key, **(ending or {"state": "completed"})),
    ]


def ended(key, **how):
    return event("utterance-end", utteranceId=key, role="assistant", text="In brief.", **how)


def open_log(tab, service, events):
    session = f"talk-{uuid.uuid4().hex[:12]}"
    header = {"type": "session", "version": 1, "id": session, "workspace": str(service.workspace)}
    header |= {"parent": None, "created": 0, "events": len(events), "files": 0, "children": 0}
    lines = [header, *(each | {"seq": seq, "time": 0} for seq, each in enumerate(events))]
    address = f"http://127.0.0.1:{service.port}/api/import"
    answer = tab.page.request.post(address, data="\n".join(map(json.dumps, lines)), headers=BEARER)
    assert answer.ok, answer.text()
    return tab.open(service.link, session)


def test_a_brief_has_its_report_beneath_formatted_and_harmless(new_tab, service):
    tab = new_tab()
    tab.page.set_viewport_size({"width": 320, "height": 600})
    open_log(tab, service, briefed("say-1", REPORT))
    for selector, texts in {
        "h3": ["Release check"],
        "s": ["8080"],
        "strong": ["9090"],
        "li:has(:checked)": ["Unit tests"],
        "ol[start='9'] ul em": ["once"],
        "td": ["login", "12 s", "`make login", "tee login.log`"],
        "blockquote": ["Mind the cache."],
        "pre": ["<script>window.ran = true</script>"],
        "a": ["the guide", "Picture: chart"],
        "a[href^='https://'][rel~=noopener]": ["the guide", "Picture: chart"],
    }.items():
        expect(tab(f".markdown {selector}:visible")).to_have_text(texts)
    for kept in ("<img src=x onerror=", "five (/api/open)", "__init__.py", "[^1]: Footnote"):
        expect(tab(".markdown")).to_contain_text(kept)
    expect(tab("#entries :is(script, img, [onerror], .unheard)")).to_have_count(0)
    assert tab.page.evaluate("window.ran") is None
    assert tab("#conversation").evaluate("(box) => box.scrollWidth === box.clientWidth")
    expect(tab(".sentences")).to_be_in_viewport(ratio=1)

    tab.button("Read it all").click()
    tab.event("utterance-start", reads="say-1")


def test_skips_catch_ups_drafts_a_new_start_and_outsized_reports_are_shown(new_tab, service):
    cut = {"state": "interrupted", "reason": "barge-in"}
    resumed = {"role": "assistant", "kind": "report", "resumes": "say-2", "firstSentence": 2}
    events = [
        *briefed("say-1", "# Long\n\n" + "- A line of the report.\n" * 43_000 + "The end.", cut),
        event("utterance-shelved", utteranceId="say-1", reason="skipped"),
        *briefed("say-2", "> " * 30 + "Deep down.", cut),
        event("utterance-text", utteranceId="say-2", sentences=["Deep down."]),
        event("utterance-start", utteranceId="say-3", **resumed),
        ended("say-3", state="displayed"),
        *briefed("say-4", "The last report."),
        event("started-afresh"),
        *(event("draft", text=text) for text in ("Run the.", "run the tests", "Never mind")),
    ]
    tab = open_log(new_tab(), service, events)
    expect(tab("#entries .unsent .bubble")).to_have_text(["run the tests", "Never mind"])
    expect(tab(".divider")).to_have_text("New conversation")
    expect(tab(".go-on:visible")).to_have_count(0)

    skipped, caught_up, _ = tab(".speech").all()
    expect(caught_up.locator(".sentences span")).to_have_text(["Deep down."])
    expect(caught_up.locator(".unheard")).to_have_count(0)
    caught_up.scroll_into_view_if_needed()
    expect(caught_up.locator(".markdown")).to_contain_text("too deeply.> > >")
    expect(skipped.locator(".note")).to_contain_text("Skipped")
    skipped.locator("summary").scroll_into_view_if_needed()
    expect(skipped.locator("h3")).to_have_text("Long")
    expect(skipped.locator(".hint")).to_have_text("The rest is too long to format.")
    shown = skipped.text_content()
    assert shown.count("A line of the report.") == 43_000 and shown.endswith("The end.")
