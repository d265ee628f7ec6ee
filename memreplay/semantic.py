"""Search by meaning, with optional local models: one that embeds text, and one that reranks results.

Only `embed` uses the network. Whatever goes wrong with a model, a search says so once and goes on with keywords.
"""

import functools
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from eventlog.errors import MemError, StorageError
from eventlog.progress import tracked
from memreplay.store.atomic import write_whole
from memreplay.store.store import Store
from memreplay.values.choices import choose
from projections.memory import Hit
from projections.search import Query
from projections.vectors import Vectors, gist

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
RERANKED = 30

_PER_SHARD = 512
_PER_SEARCH = 256  # a search catches up on this many, so that a large pull cannot stall it
_RERANK_SHARE = 0.5

IF_READY = "if ready"  # the mode of hooks: hybrid only in a process that has been made ready
_ready: dict[str, "Embedder"] = {}

# Each library reads its switch as it is imported. Otherwise onnxruntime keeps a device id and uploads events.
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_MOST_TOKENS = 256
_BATCH = 16
_EMBEDDER_FILES = ("tokenizer.json", "onnx/model.onnx", "model.onnx", "1_Pooling/config.json")
_RERANKER_FILES = ("config.json", "model.safetensors", "tokenizer*.json", "special_tokens_map.json", "vocab.txt")
_UNRELATED_TEXTS = (
    "Refunds go back to the card that paid",
    "Pin the compiler in the build image",
    "The logo must stay legible on dark backgrounds",
    "Why does the nightly job time out?",
    "Add a column for the customer's birthday",
    "Passwords are hashed before they are stored",
    "Ask Maria about the lease of the new office",
    "Scrolling stutters on old tablets",
)


class Embedded(msgspec.Struct, frozen=True):
    """The model in use, and how many texts were new to it."""

    model: str
    embedded: int


def embed(store: Store, model: str | None = None, *, rerank: bool = False) -> Embedded:
    """Fetch the model, embed every memory, and turn hybrid search on in this clone. `rerank` fetches that model too."""
    store.require_writable()
    if rerank:
        load_reranker(store.config.rerank_model, fetch=True)
    if model and os.path.isdir(os.path.expanduser(model)):
        model = os.path.abspath(os.path.expanduser(model))
    model = model or _model(store)
    embedder = load_embedder(model, fetch=True)
    _vectors(store, embedder).drop_damaged()
    count = _catch_up(store, embedder)
    write_whole(_switch(store), model.encode())
    return Embedded(model, count)


def stop_embedding(store: Store) -> None:
    """Go back to keyword search in this clone."""
    store.require_writable()
    _switch(store).unlink(missing_ok=True)


def make_ready(store: Store) -> None:
    """Load the model, if this clone uses one, and embed what is new: all that `IF_READY` does not wait for."""
    if is_hybrid(store, None):
        embedder = _ready[_model(store)] = load_embedder(_model(store))
        _catch_up(store, embedder)


def with_meaning(store: Store, query: Query, text: str, mode: str | None) -> Query:
    """Return the query with its vector, if the mode is hybrid."""
    if mode == IF_READY:
        ready = _ready.get(_model(store)) if query.terms and is_hybrid(store, None) else None
        shards = _vectors(store, ready).shards() if ready else ""
        return replace(query, vector=ready.embed([text])[0], shards=shards) if ready and shards else query
    if not is_hybrid(store, mode) or not query.terms:
        return query
    try:
        embedder = load_embedder(_model(store))
        if _catch_up(store, embedder, _PER_SEARCH) == _PER_SEARCH:
            store.warn("Some memories are not embedded yet, and are found by keyword only. `mem embed` does the rest.")
    except (ModelError, StorageError, OSError) as error:
        store.warn(f"Searching by keyword only. {error}")
        return query
    return replace(query, vector=embedder.embed([text])[0], shards=_vectors(store, embedder).shards())


def reranked(store: Store, text: str, hits: Sequence[Hit]) -> list[Hit]:
    """Blend the cross-encoder's opinion into the best hits' scores, keeping them ahead of the rest."""
    best, rest = hits[:RERANKED], hits[RERANKED:]
    if len(best) < 2:
        return list(hits)
    try:
        reranker = load_reranker(store.config.rerank_model)
    except ModelError as error:
        store.warn(f"Not reranking. {error}")
        return list(hits)
    opinions = reranker.predict([(text, gist(asdict(hit))) for hit in best], show_progress_bar=False).tolist()
    low, spread = min(opinions), max(opinions) - min(opinions) or 1
    bonuses = [_RERANK_SHARE * best[0].score * (opinion - low) / spread for opinion in opinions]
    return [*(replace(hit, score=hit.score + bonus) for hit, bonus in zip(best, bonuses, strict=True)), *rest]


def _vectors(store: Store, embedder: "Embedder") -> Vectors:
    """They are in the main working tree's cache, since they go by content and so serve every worktree."""
    cache = os.path.join(store.places.clone_folder, "cache") if store.places.top else store.places.cache_folder
    return Vectors(os.path.join(cache, "vectors"), embedder.name)


def _catch_up(store: Store, embedder: "Embedder", limit: int = 0) -> int:
    """Embed what has no vector yet. The cache is not held meanwhile, and an interrupted run keeps its work."""
    vectors = _vectors(store, embedder)
    missing = store.read(lambda db: vectors.missing(db, limit))
    hashes = sorted(missing, key=lambda hash: len(missing[hash]))  # so that a model's batches need little padding
    for start in tracked("Embedding", range(0, len(hashes), _PER_SHARD), 1):
        batch = hashes[start : start + _PER_SHARD]
        vectors.add(batch, embedder.embed([missing[hash] for hash in batch]))
    return len(hashes)


def is_hybrid(store: Store, mode: str | None) -> bool:
    chosen = choose("mode", mode, ("keyword", "hybrid")) if mode else store.config.search_mode
    return chosen == "hybrid" or (chosen == "auto" and _switch(store).exists())


def _switch(store: Store) -> Path:
    """The file that turns hybrid search on for a clone. It holds the model's name."""
    return Path(store.places.clone_folder, "embedding-model")


def _model(store: Store) -> str:
    chosen = _switch(store).read_text(encoding="utf-8") if _switch(store).exists() else ""
    return store.config.embedding_model or chosen or DEFAULT_MODEL


class ModelError(MemError):
    """A model is not installed, not fetched or not usable."""


class Embedder:
    """An ONNX sentence encoder. `name` tells its vectors from any other model's."""

    def __init__(self, folder: Path) -> None:
        import numpy
        import onnxruntime
        import tokenizers

        weights = next(path for path in (folder / "onnx/model.onnx", folder / "model.onnx") if path.is_file())
        pooling = folder / "1_Pooling/config.json"
        self.name = f"{weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        self._first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.set_default_logger_severity(3)
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        # Models such as E5 put all texts close together, so every memory would match. What they share is taken away.
        self._shared: Any = 0
        if numpy.linalg.norm(shared := numpy.mean(self.embed(_UNRELATED_TEXTS), axis=0)) ** 2 > 0.5:
            self._shared, self.name = shared, f"{self.name} centred"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Return a unit vector for each text."""
        import numpy

        vectors: list[list[float]] = []
        for start in range(0, len(texts), _BATCH):
            encoded = self._tokenizer.encode_batch(list(texts[start : start + _BATCH]))
            mask = numpy.array([each.attention_mask for each in encoded], dtype=numpy.int64)
            inputs = {
                "input_ids": numpy.array([each.ids for each in encoded], dtype=numpy.int64),
                "attention_mask": mask,
                "token_type_ids": numpy.zeros_like(mask),
            }
            hidden = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]
            pooled = hidden[:, 0] if self._first_token else (hidden * mask[:, :, None]).sum(axis=1)
            for shift in (0, self._shared):
                pooled = (pooled - shift) / numpy.linalg.norm(pooled - shift, axis=1, keepdims=True).clip(1e-9)
            vectors += pooled.round(5).tolist()
        return vectors


@functools.cache
def load_embedder(model: str, *, fetch: bool = False) -> Embedder:
    with _loading(model, _EMBEDDER_FILES, fetch, "semantic", "mem embed") as folder:
        return Embedder(folder)


@functools.cache
def load_reranker(model: str, *, fetch: bool = False) -> Any:
    """Return a cross-encoder, which reads the query and a memory together."""
    with _loading(model, _RERANKER_FILES, fetch, "rerank", "mem embed --rerank") as folder:
        from sentence_transformers import CrossEncoder

        return CrossEncoder(str(folder), max_length=_MOST_TOKENS, device="cpu", local_files_only=True)


@contextmanager
def _loading(model: str, files: Sequence[str], fetch: bool, extra: str, command: str) -> Iterator[Path]:
    """Yield a model's folder, and explain what goes wrong with it. What is no path is a name on Hugging Face."""
    os.environ.update(_NO_TELEMETRY)  # every model's libraries are imported after this
    try:
        if not os.path.isabs(folder := os.path.expanduser(model)):
            from huggingface_hub import snapshot_download

            folder = snapshot_download(model, allow_patterns=list(files), local_files_only=not fetch)
        yield Path(folder)
    except ImportError as error:
        install = f'uv tool install --force --python 3.13 ".[{extra}]"'
        fix = f"In a clone of memreplay, run `{install}`, or the same with pipx."
        raise ModelError(f"The `{extra}` extra is not installed.", fix) from error
    except Exception as error:  # the libraries' errors have no common base
        reason = "it has no model.onnx" if isinstance(error, StopIteration) else str(error).partition("\n")[0][:160]
        if type(error).__name__ == "LocalEntryNotFoundError":
            reason = "Hugging Face cannot be reached" if fetch else "it is not on this machine"
        fix = f"Check its name{' and the network' if fetch else ''}, and run `{command}`."
        raise ModelError(f"Cannot load the model {model}: {reason.rstrip('.')}.", fix) from error
