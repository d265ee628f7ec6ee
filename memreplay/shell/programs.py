"""What mem knows of programs: which only start another, which only look, and their short names."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A wrapper's command runs as if it stood alone. A launcher's comes from a package or a script, or runs elsewhere.
WRAPPER, LAUNCHER = "wrapper", "launcher"

_CONTAINER = "-e --env -u --user -w --workdir -v --volume -p --publish --name --network --entrypoint --env-file"
_UV = "--with --with-requirements --from -p --python --project --directory --package --extra --group --env-file"
# Each runner has its kind; the verbs that make it one, with the operands before the command ("" if it needs no verb);
# and its options that take a value.
RUNNERS: dict[str, tuple[str, dict[str, int], str]] = {
    **dict.fromkeys(_set("if then else elif do while until ! { nohup builtin cross-env"), (WRAPPER, {"": 0}, "")),
    **dict.fromkeys(_set("sudo doas"), (WRAPPER, {"": 0}, "-u -g -C -D -h -p --user --group --chdir")),
    **dict.fromkeys(_set("command exec time setsid caffeinate stdbuf"), (WRAPPER, {"": 0}, "")),
    **dict.fromkeys(_set("nice ionice watch"), (WRAPPER, {"": 0}, "-n -c --interval")),
    **dict.fromkeys(_set("timeout flock"), (WRAPPER, {"": 1}, "-k -s -w --kill-after --signal")),
    "env": (WRAPPER, {"": 0}, "-u -C --unset --chdir"),
    "xargs": (WRAPPER, {"": 0}, "-I -n -P -L -d -a -s"),
    "dotenv": (WRAPPER, {"": 0, "run": 0}, "-e -f -c -v"),
    **dict.fromkeys(_set("op doppler infisical"), (LAUNCHER, {"run": 0}, "-p -c --env-file")),
    **dict.fromkeys(_set("poetry pipenv pdm hatch pixi rye conda coverage"), (LAUNCHER, {"run": 0}, "-n -e -C")),
    **dict.fromkeys(_set("bundle composer rbenv pyenv asdf"), (LAUNCHER, {"exec": 0}, "")),
    **dict.fromkeys(_set("mise direnv"), (LAUNCHER, {"exec": 1, "x": 1}, "")),
    **dict.fromkeys(_set("npx bunx pnpx"), (LAUNCHER, {"": 0}, "-p --package -w --workspace")),
    "uv": (LAUNCHER, {"run": 0, "tool run": 0}, _UV),
    "uvx": (LAUNCHER, {"": 0}, _UV),
    "pipx": (LAUNCHER, {"run": 0}, "--spec"),
    "npm": (LAUNCHER, {"exec": 0, "x": 0}, "-w --workspace --prefix --package"),
    "pnpm": (LAUNCHER, {"": 0, "exec": 0, "dlx": 0}, "-F --filter -C --dir"),
    "yarn": (LAUNCHER, {"": 0, "exec": 0, "dlx": 0, "workspace": 1}, "--cwd"),
    "bun": (LAUNCHER, {"": 0, "x": 0, "run": 0}, "--cwd -F --filter"),
    **dict.fromkeys(_set("python node tsx ruby php bash source ."), (LAUNCHER, {"": 0}, "-W -X -r -o")),
    **dict.fromkeys(
        _set("docker podman"),
        (LAUNCHER, {"run": 1, "exec": 1, "compose run": 1, "compose exec": 1}, f"{_CONTAINER} -f --file --profile"),
    ),
    "git": (LAUNCHER, {}, "-C -c"),
    "kubectl": (LAUNCHER, {"exec": 1}, "-n --namespace -c --container --context"),
    "ssh": (LAUNCHER, {"": 1}, "-i -p -o -l -F -J -L -R"),
}

SHELLS = _set("bash su")
WINDOWS_SHELLS = _set("pwsh powershell cmd")
DATABASES = _set("psql mysql mariadb sqlite3 duckdb mongosh redis-cli")  # what they are given is run, as a command is
INTERPRETERS = _set("python node bun deno ruby perl php") | DATABASES
# Each word of theirs is a task to run. For any other program, only the first word says what it does.
TASK_LISTS = _set("make just task rake rails gradle gradlew mvn mvnw sbt ninja")
# The files in which each of these finds its tasks. Every package manager reads npm's.
TASK_FILES = {
    "npm": ("package.json",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
# The package managers, by the lock file that each writes.
LOCK_FILES = {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
LOCK_FILES |= dict.fromkeys(("bun.lock", "bun.lockb"), "bun")
PACKAGE_MANAGERS = frozenset(LOCK_FILES.values())

_TAKE_A_FOLDER = _set("git make uv poetry") | PACKAGE_MANAGERS

VIEWERS = _set("cat bat nl less more head tail sed awk")
SEARCHERS = _set("grep egrep rg ag")
_LOOKERS = VIEWERS | SEARCHERS | _set("ls find fd wc echo printf which type man cd tree stat file diff cut sort uniq")
_LOOKERS |= _set("jq pwd mem for done fi } true [ [[ test")
_GIT_LOOKS = r"(?:log|diff|show|grep|blame|status|ls-files|help|stash (?:list|show))(?: |$)"

INTERPRETER_OF = {"py": "python", "sh": "bash", "js": "node", "rb": "ruby"}
_SHORT_NAMES = {"py": "python", "gmake": "make", "docker-compose": "docker compose", "flyctl": "fly"}
_SHORT_NAMES |= dict.fromkeys(("sh", "zsh", "dash"), "bash")
# PowerShell's own commands, in any letter case, each with the program that does the same.
CMDLETS = {
    name: program
    for program, names in {
        "cat": "get-content gc",
        "cd": "set-location push-location",
        "cp": "copy-item",
        "cut": "select-object out-string out-null",
        "echo": "write-output write-host",
        "eval": "invoke-expression",
        "grep": "select-string sls",
        "ls": "get-childitem gci test-path",
        "mv": "move-item",
        "popd": "pop-location",
        "rm": "remove-item del",
        "tee": "set-content out-file",
        "tee -a": "add-content",
    }.items()
    for name in names.split()
}
_PARAMETERS = {"-recurse": "-r", "-force": "-f"}
_SHORT_VERBS = {
    **dict.fromkeys(("npm i", "npm add", "pnpm i", "bun i", "yarn"), "install"),
    **dict.fromkeys(("npm un", "npm rm", "npm remove"), "uninstall"),
    **dict.fromkeys(("npm up", "pnpm up"), "update"),
    "npm t": "test",
}


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def layers(words: list[str]) -> list[list[str]]:
    """Return the command as typed, and then without each runner in turn: `sudo uv run x`, `uv run x`, `x`."""
    found: list[list[str]] = []
    while len(found) < 12 and (at := next((n for n, word in enumerate(words) if not is_assignment(word)), -1)) >= 0:
        found.append(words := words[at:])
        words = _started_by(spelled_out(words))
    return found


def unwrapped(words: list[str]) -> list[str]:
    """Return the command that a step comes to, with its program's usual name."""
    runs = [spelled_out(run) for run in layers(words)] or [["true"]]
    return next((run for run in runs if RUNNERS.get(run[0], (LAUNCHER,))[0] != WRAPPER), runs[-1])


def spelled_out(run: list[str]) -> list[str]:
    """Return a command under its usual name: no folder, version or short form, and no needless `run`."""
    name = run[0].replace("\\", "/").rpartition("/")[2].partition("@")[0]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    if (bare := name.lower().rstrip("0123456789.")) in ("python", "pip"):
        name = bare
    elif name.lower() in RUNNERS:
        name = name.lower()
    if name.lower() in CMDLETS or name in ("rm", "cp", "mv"):  # PowerShell has these three too
        run = [_PARAMETERS.get(word.lower(), word) for word in run]
    at = verb_at([name, *run[1:]])
    if verb := _SHORT_VERBS.get(" ".join([name, *run[at : at + 1]])):
        return [name, *run[1:at], verb, *run[at + 1 :]]
    is_script = name in ("npm", "pnpm", "yarn") or (name == "bun" and ":" in "".join(run[at + 1 : at + 2]))
    if is_script and run[at : at + 1] in (["run"], ["run-script"]) and run[at + 1 :]:  # `bun test` is no script
        return [name, *run[1:at], *run[at + 1 :]]
    usual = _SHORT_NAMES.get(name) or CMDLETS.get(name.lower())
    return [*(usual.split() if usual else [name]), *run[1:]]


def elsewhere(words: list[str]) -> str:
    """Return the folder that an option has the program work in, as in `git -C ../other`, or nothing."""
    program, *arguments = unwrapped(words)
    options = ("-C", "--prefix", "--cwd", "--dir", "--directory") if program in _TAKE_A_FOLDER else ()
    given = arguments[: verb_at([program, *arguments])] if program == "git" else arguments
    parts = [part for word in given for part in word.split("=", 1)]
    return next((parts[at + 1] for at, part in enumerate(parts[:-1]) if part in options), "")


def searches(words: list[str]) -> bool:
    return words[:2] == ["git", "grep"] or any(spelled_out([word])[0] in SEARCHERS for word in words[:1])


def edits_in_place(run: list[str]) -> bool:
    return run[0] in ("sed", "perl") and any(re.match(r"-[A-Za-z0-9]{0,4}i|--in-place", word) for word in run[1:])


def only_looks(words: list[str]) -> bool:
    program, *arguments = run = unwrapped(words)
    if "--help" in arguments or arguments[-1:] in (["-h"], ["--version"]) or words[:2] == ["command", "-v"]:
        return True
    if program == "make" and "-n" in arguments:
        return True
    if any(word in ("--dry-run", "--dry-run=client", "--dry-run=server") for word in arguments):
        return True
    if program == "git":
        return re.match(_GIT_LOOKS, " ".join(run[verb_at(run) :][:2])) is not None
    if program == "find" and "-exec" in arguments:
        return only_looks(_started_by(run))
    return program in _LOOKERS and not edits_in_place(run) and "-delete" not in arguments


def verb_at(run: list[str]) -> int:
    """Return where a command's subcommand is, after the options of the program itself."""
    valued, at = RUNNERS[run[0]][2].split() if run[0] in RUNNERS else [], 1
    while at < len(run) and run[at][:1] == "-":
        at += 2 if run[at] in valued else 1
    return at


def _started_by(run: list[str]) -> list[str]:
    if run[0] == "find" and "-exec" in run:
        return run[run.index("-exec") + 1 :]
    if run[0] not in RUNNERS:
        return []
    _, verbs, valued = RUNNERS[run[0]]
    said, operands, at = "", verbs.get(""), 1
    while at < len(run):
        word, verb = run[at], f"{said} {run[at]}".lstrip()
        if word in ("-c", "-e") and run[0] in INTERPRETERS | SHELLS:
            return []  # what follows is code
        if word == "--" and operands is not None:
            return run[at + 1 :]
        if word[:1] == "-":
            at += word in valued.split()
        elif any(f"{each} ".startswith(f"{verb} ") for each in verbs if each):
            said, operands = verb, verbs.get(verb)
        elif operands:
            operands -= 1
        else:
            break
        at += 1
    return [] if operands is None else run[at:]
