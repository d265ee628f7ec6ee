"""Hybrid search, on a real ONNX model that is small enough to build here: one dimension for each idea."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy
import onnx
import pytest
from agent import Agent
from helpers import mem_process, titles
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, normalizers, pre_tokenizers
from tokenizers.models import WordLevel

import memreplay
from memreplay import semantic

IDEAS = [["car", "automobile"], ["doctor", "physician"], ["invoice", "bill"]]


@pytest.fixture
def model(tmp_path, request):
    folder = tmp_path / "model"
    folder.mkdir()
    words = ["[PAD]", "[UNK]", *(word for idea in IDEAS for word in idea)]
    tokenizer = Tokenizer(WordLevel({word: number for number, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    table = numpy.array([[word in idea for idea in IDEAS] for word in words], dtype=numpy.float32)
    table += getattr(request, "param", 0)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["hidden"])],
        "ideas",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("hidden", TensorProto.FLOAT, ["batch", "length", len(IDEAS)])],
        [numpy_helper.from_array(table, "table")],
    )
    built = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(built, folder / "model.onnx")
    return str(folder)


@pytest.fixture
def embedded(project, model):
    project.save("note", "Park the car")
    project.save("note", "Call the doctor")
    assert project.embed(model).embedded == 2
    return project


def shards(project):
    return list(Path(project.store.places.clone_folder, "cache", "vectors").rglob("*.parquet"))


def test_embedding_turns_hybrid_search_on_and_mode_chooses(repo, embedded):
    assert titles(embedded.search("automobile")) == ["Park the car"]
    assert titles(embedded.context("automobile").items) == ["Park the car"]
    assert embedded.search("automobile", mode="keyword") == []
    assert repo.mem("embed", "--off").code == 0
    assert embedded.search("automobile") == []


@pytest.mark.parametrize("model", [1], indirect=True)
def test_a_model_that_puts_all_texts_close_together_still_tells_them_apart(embedded):
    assert titles(embedded.search("automobile")) == ["Park the car"]


def test_words_still_count_in_hybrid_mode(embedded):
    embedded.save("note", "Wash the automobile")
    embedded.save("note", "Zebra crossing")
    assert titles(embedded.search("car")) == ["Park the car", "Wash the automobile"]
    assert titles(embedded.search("zebra")) == ["Zebra crossing"]


def test_new_memories_are_found_without_embedding_again(embedded, monkeypatch):
    monkeypatch.setattr("projections.vectors._MOST_SMALL_SHARDS", 2)
    for number in range(4):
        embedded.save("note", f"Send invoice {number}")
        assert len(embedded.search("bill", limit=0)) == number + 1
    assert len(shards(embedded)) <= 2


def test_a_replay_a_checkout_and_a_worktree_embed_nothing_twice(repo, embedded, model, tmp_path):
    repo.commit()
    embedded.replay()
    repo.git("switch", "-q", "--detach", "HEAD~")
    assert embedded.search("automobile") == []
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    assert embedded.embed(model).embedded == memreplay.open(tmp_path / "linked").embed(model).embedded == 0
    assert repo.git("status", "--porcelain") == ""


def test_a_damaged_shard_is_embedded_again(embedded):
    [shard] = shards(embedded)
    shard.write_bytes(shard.read_bytes()[:50])
    assert titles(embedded.search("automobile")) == ["Park the car"]


def test_a_purge_takes_the_vectors_too(embedded):
    embedded.purge(embedded.search("car")[0].id)
    assert shards(embedded) == []
    assert titles(embedded.search("physician")) == ["Call the doctor"]


def test_without_its_model_search_says_so_once_and_downloads_nothing(repo, project):
    project.save("note", "Park the car")
    said = []
    warned = repo.open(warn=said.append)
    for _ in range(2):
        assert titles(warned.search("car", mode="hybrid")) == ["Park the car"]
    assert len(said) == 1
    assert "keyword only" in said[0]
    assert "mem embed" in said[0]


def test_without_its_model_reranking_says_so_and_keeps_the_order(repo, embedded, monkeypatch, tmp_path):
    embedded.save("note", "Car doctor")
    monkeypatch.setenv("MEM_RERANK_MODEL", str(tmp_path / "absent"))
    result = repo.mem("search", "car", "--rerank", "--json")
    assert [hit["title"] for hit in result.json] == titles(embedded.search("car"))
    assert "Not reranking" in result.err


def test_reranking_lifts_what_the_cross_encoder_prefers(project, monkeypatch, tmp_path):
    def predict(pairs, **_):
        return numpy.array(["wash" in text for _, text in pairs], dtype=numpy.float32)

    library = SimpleNamespace(CrossEncoder=lambda *_, **__: SimpleNamespace(predict=predict))
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    monkeypatch.setenv("MEM_RERANK_MODEL", str(tmp_path))
    for title in ("Car park", "Car wash queue"):
        project.save("note", title)
    searches = (memreplay.open(project.root).search("car", rerank=rerank) for rerank in (False, True))
    assert [hits[0].title for hits in searches] == ["Car park", "Car wash queue"]


def test_a_folder_that_is_no_model_is_named(repo, tmp_path):
    result = repo.mem("embed", "--model", tmp_path)
    assert (result.code, "it has no model.onnx" in result.err) == (1, True)


def test_saves_and_hooks_load_no_model(repo, embedded):
    semantic.load_embedder.cache_clear()
    embedded.save("decision", "Lease the car fleet")
    assert "Lease the car fleet" in Agent(repo).prompt("Should we lease the car fleet?")
    assert semantic.load_embedder.cache_info().currsize == 0


def test_a_keyword_search_imports_no_heavy_library(repo):
    code = "import sys; from cli.app import run; run(['search', 'car']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=repo.path, capture_output=True, text=True).stdout.split()
    assert "duckdb" in loaded
    assert not {"onnxruntime", "fastmcp", "markdown_it", "yaml", "rich"}.intersection(loaded)


def test_loading_a_model_leaves_no_device_id_or_events_to_upload(repo, home, model, monkeypatch):
    offline = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        pytest.skip("the network cannot be cut off here")
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):  # either would switch it off by itself
        monkeypatch.delenv(name, raising=False)
    repo.mem("save", "note", "Park the car")
    subprocess.run(
        [*offline, "mem", "embed"], cwd=repo.path, env=os.environ | {"MEM_EMBEDDING_MODEL": model}, check=True
    )
    assert [path for path in home.rglob("*") if "onnxruntime" in path.name.lower()] == []


def test_a_download_that_cannot_connect_blames_the_network(repo, home, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(home))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        said = mem_process(repo.path, "embed").err
    assert "Hugging Face cannot be reached. Check its name and the network" in said
