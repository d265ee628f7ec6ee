"""`mem recall`, against an OpenAI-compatible server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from fastmcp import Client
from helpers import fake_key

import memreplay
from mcp_server.server import build

QUESTION = "why BullMQ for jobs?"


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, reply = self.server.reply
        if body.keys() - {"model", "messages"} or "urllib" in self.headers["User-Agent"]:
            status, reply = 400, "as the strictest endpoints do"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *arguments):
        pass


def saying(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}}]})


@pytest.fixture
def endpoint(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("MEM_RECALL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("MEM_RECALL_MODEL", "small")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def id(project):
    project.save("decision", "Prices include tax")
    return project.save("decision", "Use BullMQ for jobs", why="We run Redis already").id


def test_without_a_model_it_gives_the_memories(project, id):
    recalled = project.recall(QUESTION)
    assert (recalled.answer, recalled.sources) == (None, [id])
    assert f"## Decisions\n- [{id}] Use BullMQ for jobs" in recalled.text


def test_the_model_gets_only_what_is_relevant_and_cannot_invent_a_source(repo, id, endpoint, monkeypatch):
    monkeypatch.setenv("MEM_RECALL_API_KEY", "letmein")
    endpoint.reply = saying(f"Redis is there [{id}] [zzzzzzzzzz].\x1b[31m")
    printed = repo.mem("recall", f"{QUESTION} {fake_key()}").out
    assert printed == f"Redis is there [{id}].\n\nSources:\n- [{id}] Use BullMQ for jobs\n"
    [(path, authorization, body)] = endpoint.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer letmein", "small")
    assert "We run Redis already" in str(body)
    assert "Prices" not in str(body)
    assert fake_key() not in str(body)


def test_with_nothing_relevant_no_model_is_called(repo, id, endpoint):
    assert repo.mem("recall", "who waters the ferns?").out == "Nothing in memory is relevant to that.\n"
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ((500, ""), "500"),
        ((200, "<html>"), "JSON"),
        ((200, "{}"), "choices"),
        (saying(" "), "empty"),
        (saying(None), "empty"),
        (saying("<think>Perhaps"), "empty"),
        (saying("[aaaaaaaaaa]"), "empty"),
        ((404, '{"error": "No model named small"}'), "No model named small"),
    ],
)
def test_a_failed_endpoint_falls_back_and_says_why(repo, id, endpoint, reply, why):
    endpoint.reply = reply
    result = repo.mem("recall", QUESTION)
    assert (result.code, f"[{id}] Use BullMQ" in result.out, why in result.err) == (0, True, True)


@pytest.mark.parametrize(
    "thinking", ["<think>Hm.\n</think>\n", "Hm.</think>", "<thought>Hm.</thought>", "[THINK]H[/THINK]"]
)
def test_a_models_thinking_is_not_its_answer(project, id, endpoint, thinking):
    endpoint.reply = saying(f"{thinking}For Redis.")
    assert memreplay.open(project.root).recall(QUESTION).answer == "For Redis."


def test_an_address_keeps_its_query_and_a_refusal_does_not_show_the_key(repo, id, endpoint, monkeypatch):
    monkeypatch.setenv("MEM_RECALL_URL", f"http://127.0.0.1:{endpoint.server_port}/v1/?api-version=1")
    monkeypatch.setenv("MEM_RECALL_API_KEY", "letmein")
    endpoint.reply = 401, "Wrong key: letmein"
    assert "Wrong key: …" in repo.mem("recall", QUESTION).err
    assert endpoint.requests[0][0] == "/v1/chat/completions?api-version=1"


def test_a_repository_cannot_choose_the_endpoint(repo, id):
    repo.write(".mem/config.toml", 'recall_url = "http://127.0.0.1:1/v1"\n')
    assert "cannot set recall_url" in repo.mem("recall", QUESTION).err


@pytest.mark.anyio
async def test_it_is_an_mcp_tool_once_a_model_is_configured(repo, id, endpoint):
    endpoint.reply = saying(f"Because of Redis [{id}].")
    async with Client(build(str(repo.path))) as client:
        result = await client.call_tool("recall", {"question": QUESTION})
    assert result.content[0].text.startswith(f"Because of Redis [{id}].")


def test_an_ordinary_word_that_many_memories_have_is_still_a_question(project):
    for number in range(8):
        project.save("fact", f"Jobs of kind k{number} have their own queue")
    assert len(project.recall("jobs").sources) == 5


def test_an_answer_in_parts_is_read_without_its_thinking(project, id, endpoint):
    endpoint.reply = saying([{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "Redis."}])
    assert memreplay.open(project.root).recall(QUESTION).answer == "Redis."


def test_a_refusal_with_status_200_gives_its_reason(repo, id, endpoint):
    endpoint.reply = 200, '{"error": {"message": "Out of credits"}}'
    assert "Out of credits" in repo.mem("recall", QUESTION).err


def test_a_word_in_brackets_is_not_taken_for_an_invented_id(project, id, endpoint):
    endpoint.reply = saying("Use the [background] queue, `jobs[identifier]` [aaaaaaaaaa].")
    assert memreplay.open(project.root).recall(QUESTION).answer == "Use the [background] queue, `jobs[identifier]`."
