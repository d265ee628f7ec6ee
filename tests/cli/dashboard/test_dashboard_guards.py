import json
import re
import socket
import subprocess
import sys

import pytest
from dashboard_helpers import DISPUTED, SCREENS, serving, write_conflict

import memreplay
from cli.dashboard import server
from cli.dashboard.markup import MOST_RENDERED, markdown

NOTE = {"type": "note", "title": "Let in"}


@pytest.fixture
def client(repo):
    with serving(repo.path) as client:
        yield client


def test_it_listens_on_loopback_only(client):
    assert client.socket.getsockname() == ("127.0.0.1", client.port)


def test_nothing_is_read_or_written_without_the_token(client, project):
    project.save("note", "Private words")
    name = client.cookie.partition("=")[0]
    for cookie in (None, f"{name}=", f"{name}=wrong", f"{name}=é"):
        for reply in (client.get("memories", Cookie=cookie), client.post("new", NOTE, Cookie=cookie)):
            assert (reply.status, "Private words" in reply.html) == (403, False)
            assert "Open the address that mem ui printed" in reply.text
    for token in ("", "wrong", "%C3%A9"):
        reply = client.get(f"/?token={token}", Cookie=None)
        assert (reply.status, reply.headers["set-cookie"]) == (403, None)
    assert project.count() == 1
    assert "Private words" in client.get("memories").text


def test_the_token_leaves_the_address_for_a_cookie_that_scripts_cannot_read(client):
    assert client.entrance.headers["location"] == "/p/"
    assert {"HttpOnly", "Path=/p", "SameSite=lax"} <= set(client.entrance.headers["set-cookie"].split("; "))


def test_one_dashboards_token_does_not_open_another(client, repo):
    with serving(repo.path) as other:
        assert other.get("", Cookie=f"mem-{other.port}={client.cookie.partition('=')[2]}").status == 403


def test_another_host_name_is_refused(client):
    hosts = [f"site.example:{client.port}", f"127.0.0.1.site.example:{client.port}", "127.0.0.1", "localhost:1", ""]
    assert [client.get("memories", Host=host).status for host in hosts] == [403] * 5
    assert client.get("memories", Host=f"localhost:{client.port}").status == 200


def test_a_change_from_another_origin_or_from_none_is_refused(client, project):
    for origin in ("https://site.example", "http://127.0.0.1:1", f"{client.origin}0", "null", None):
        assert client.post("new", NOTE, Origin=origin).status == 403
    assert client.get("memories", Origin="https://site.example").status == 403
    assert project.count() == 0
    assert client.post("new", NOTE).status == 303
    assert project.count() == 1


def test_no_get_changes_anything(client, repo):
    write_conflict(repo)
    repo.commit()
    for path in {*server._READS, *server._WRITES}:
        reply = client.get(path.format(id=DISPUTED) + "?title=Changed&type=note&field=body&name=x")
        assert reply.status in ((200, 303) if path in server._READS else (405,)), path
    assert repo.git("status", "--porcelain") == ""
    assert len(repo.open().log()) == 3


def test_every_response_has_the_strict_policy(client):
    for reply in (client.get(""), client.get("nope"), client.get("", Cookie=None), client.get("/static/frame.css")):
        policy = dict(rule.split(" ", 1) for rule in reply.headers["content-security-policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["cache-control"] == "no-store"


def test_an_oversized_request_is_refused_but_the_largest_note_fits(client, project):
    body = b"type=note&title=Big&body=" + b"x" * server.MAX_REQUEST
    for reply in (client.post("new", body), client.post("new", iter([body]))):  # with a length, and in chunks
        assert reply.status == 413
        assert "larger than 8 MiB" in reply.text
    assert project.count() == 0
    assert client.post("new", NOTE | {"body": "é\r\n" * (2**20 // 3)}).status == 303


def test_an_endless_request_line_is_refused(client):
    with socket.create_connection(("127.0.0.1", client.port), timeout=60) as connection:
        connection.sendall(b"GET /" + b"x" * 70_000)
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_bad_request_gets_a_4xx_that_says_why(client, project):
    id = project.save("note", "Kept").id
    refusals = [
        (client.get("memories?page=0"), 400, "not a valid page"),
        (client.get("memories?page=" + "9" * 30), 400, "not a valid page"),
        (client.get("memories?q=kept&page=21"), 400, "best 1,000"),
        (client.get("memories?type=decison"), 400, "decision"),
        (client.get("memories?file=../outside"), 400, "not a path in the project"),
        (client.get("pack?budget=lots"), 400, "not a valid budget"),
        (client.get("memories/%00"), 400, "not text"),
        (client.get("memories/zzzzzzzzzz"), 404, "No memory has the id"),
        (client.get("/p/unknown/"), 404, "No project is called"),
        (client.get("/static/../app.py"), 404, "no page"),
        (client.post("new", b"title=%FF"), 400, "not UTF-8"),
        (client.post("new", b"a=1&" * 300), 400, "too many fields"),
        (client.post("new", b"{}", **{"Content-Type": "application/json"}), 415, "not a form"),
        (client.post("new"), 400, "title is blank"),
        (client.post("new", NOTE | {"confidence": "high"}), 400, "not a number"),
        (client.post("new", NOTE | {"type": "nonsense", "scope": "all"}), 400, "nonsense"),
        (client.post(f"memories/{id}/edit", {"title": "Lost"}), 400, "which version"),
        (client.post(f"memories/{id}/settle"), 400, "which side"),
        (client.post(f"memories/{id}/supersede"), 400, "No memory was named"),
        (client.post("notes/rename", {"topic": "none", "name": "x"}), 404, "No memory has the topic"),
    ]
    for reply, status, words in refusals:
        assert (reply.status, words in reply.text) == (status, True), reply.text
    assert len(project.log()) == 1


def test_a_form_cannot_send_the_browser_elsewhere(client, project):
    id = project.save("note", "Kept").id
    for back in ("https://site.example/", "//site.example", f"{client.base}../../x", f"{client.base}\r\nA: b"):
        assert (
            client.post(f"memories/{id}/pin", {"back": back}).headers["location"].startswith(f"{client.base}memories")
        )


def test_memory_text_is_text_on_every_screen(client, project, repo):
    text = "\"'><injected>"
    repo.git("config", "user.name", text)
    fields = dict.fromkeys(("body", "why", "topic", "tags", "answer", "outcome", "resume", "purpose"), text)
    fields |= {"files": [text], "links": [text, "javascript:alert(1)"], "alternatives": [text], "pinned": True}
    types = ("note", "question", "command", "task_summary", "constraint", "fact")
    ids = [project.save(type, text, **fields).id for type in types]
    project.update(ids[0], body=f"{text} again")
    project.delete(ids[-1])
    repo.open(caller=memreplay.Caller("mcp", text, text)).context(text)
    asked = "%22%27%3E%3Cinjected%3E"
    pages = [f"memories/{ids[0]}", f"memories/{ids[0]}/edit", f"notes?topic={asked}", f"pack?task={asked}"]
    pages += [f"sessions?id={asked}", f"memories/{ids[0]}/merge?other={ids[1]}", "timeline?show=summaries"]
    for path in [*pages, f"memories?q={asked}", *(screen for screen in SCREENS if screen != "review")]:
        page = client.get(path).html
        assert "&lt;injected&gt;" in page, path
        assert "<injected" not in page and 'href="javascript' not in page, path


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "[a](JaVa&#115;cript:alert(1))",
        "<javascript:alert(1)>",
        "[a][1]\n\n[1]: vbscript:x",
        "![a](data:image/png;base64,AAAA)",
        "[a](//site.example) [c](file:///x)",
    ],
)
def test_markdown_makes_no_raw_html_and_no_link_but_to_the_web(text):
    assert set(re.findall(r"<(\w+)", markdown(text))) == {"p"}


@pytest.mark.parametrize("path", ["/p/x/", "../../../x", "\\\\site.example", "a.b:c", "%2F%2Fsite.example", "?x=1"])
def test_any_other_link_stays_on_the_projects_own_pages(path):
    assert re.findall(r'href="([^?]*)', markdown(f"[a]({path})", "/p/mine")) == ["/p/mine/file"]


def test_an_image_becomes_a_link_and_loads_nothing():
    assert markdown("![<b>](https://site.example/a.png)") == (
        '<p><a href="https://site.example/a.png">[image: &lt;b&gt;]</a></p>\n'
    )


def test_a_text_too_long_to_render_is_still_escaped():
    assert markdown("<b>" * MOST_RENDERED) == "<pre>" + "&lt;b&gt;" * MOST_RENDERED + "</pre>"


def test_a_taken_port_gets_a_clear_message(client, repo):
    result = repo.mem("ui", "--port", client.port, "--no-open")
    assert (result.code, result.out) == (1, "")
    assert f"Port {client.port} is taken by another program. Give another with --port" in result.err
    assert repo.mem("ui", "--port", 70_000).code == 2


def test_without_a_named_port_a_second_dashboard_finds_a_free_one(client, repo, monkeypatch):
    monkeypatch.setattr(server, "USUAL_PORT", client.port)
    with serving(repo.path, port=None) as second:
        assert second.port != client.port
        assert second.get("").status == 200


def test_the_command_prints_its_address_and_logs_no_token(repo):
    arguments = [sys.executable, "-m", "memreplay", "ui", "--port", "0", "--no-open", "--json"]
    with subprocess.Popen(
        arguments, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            port, token = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([\w-]{32})", url).groups()
            with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as connection:
                connection.sendall(f"GET /?token={token} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
                assert connection.recv(12) == b"HTTP/1.1 303"
        finally:
            process.terminate()
        errors = process.communicate(timeout=60)[1]
    assert "Traceback" not in errors and token not in errors
