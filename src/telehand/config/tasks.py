"""The tasks of a collection, and the folder that each one's episodes go to."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from telehand.config.files import BadValue
from telehand.config.schema import Collection
from telehand.errors import UserError

_KEY = "collection.tasks"


class Task(NamedTuple):
    prompt: str
    dataset: str


def folder_name(prompt: str) -> str:
    """One safe path component, the same as EVA-Client's for an ordinary prompt."""
    name = re.sub(r"[\s\x00-\x1f_]+", "_", re.sub(r"[/\\]", "-", prompt)).strip("._-")[:96]
    return name.encode()[:240].decode(errors="ignore") or "unset"  # file systems count bytes


def read_tasks(value: Any) -> list[Task]:
    try:
        parsed = msgspec.convert(value, list[str] | dict[str, list[tuple[str, int]]])
    except msgspec.ValidationError:
        raise BadValue(
            _KEY, 'must be a list of prompts, or hold `dataset = [["prompt", target], ...]`.'
        ) from None
    if isinstance(parsed, list):
        tasks = [Task(prompt, folder_name(prompt)) for prompt in parsed]
    else:
        tasks = [Task(prompt, dataset) for dataset, entries in parsed.items() for prompt, _ in entries]
        for dataset, entries in parsed.items():
            if dataset in ("", ".", "..") or re.search(r"[/\\\x00]", dataset):
                raise BadValue(
                    f"{_KEY}.{dataset}", "a dataset's name must be one folder name, with no slash."
                )
            if any(target < 1 and target != -1 for _, target in entries):
                raise BadValue(f"{_KEY}.{dataset}", "a target must be a number of takes, or -1 for none.")
    prompts = [task.prompt.strip() for task in tasks]
    if "" in prompts or len(set(prompts)) < len(prompts):
        raise BadValue(_KEY, "each prompt must have some text and appear only once.")
    return tasks


def choose_task(collection: Collection, prompt: str | None) -> Task:
    """The task with this prompt, listed or not; with no prompt, the first that is listed."""
    listed = read_tasks(collection.tasks)
    if prompt is None and listed:
        return listed[0]
    if not prompt or not prompt.strip():
        raise UserError(f"No task to record. Pass --task TEXT, or list one under {_KEY}.")
    return next((task for task in listed if task.prompt == prompt), None) or Task(prompt, folder_name(prompt))


def dataset_dir(collection: Collection, task: Task) -> Path:
    return Path(collection.storage.log_dir) / task.dataset
