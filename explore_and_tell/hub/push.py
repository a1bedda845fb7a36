"""Uploading the repositories through huggingface_hub."""

from collections.abc import Sequence

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from datasets_etcap.errors import InputError
from explore_and_tell.hub.repositories import Repository


def repo_id(namespace: str, repository: Repository) -> str:
    name = f"{namespace}/{repository.name}"
    try:
        validate_repo_id(name)
    except HFValidationError as error:
        raise InputError(f"{namespace!r} is not the name of a Hub user or organisation") from error
    return name


def push(repositories: Sequence[Repository], namespace: str, private: bool = True) -> None:
    """One commit for each. `private` applies to those that do not exist yet."""
    api = HfApi()
    for repository in repositories:
        name = repo_id(namespace, repository)
        try:
            _upload(api, repository, name, private)
        except Exception as error:  # the client lets its HTTP library's errors through, which share no base
            raise InputError(
                f"{name}: the upload failed ({error}). Check the connection, and log in with `hf auth login`"
            ) from error


def _upload(api: HfApi, repository: Repository, name: str, private: bool) -> None:
    kind = repository.repo_type
    sdk = {"space": "gradio", "metrics": "static"}.get(repository.part)
    api.create_repo(name, repo_type=kind, private=private, exist_ok=True, space_sdk=sdk)
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        CommitOperationAdd(path, source) for path, source in repository.files.items()
    ]
    # The card names shards by pattern, so those of an earlier, larger upload would be read as part of this.
    operations += [
        CommitOperationDelete(path)
        for path in api.list_repo_files(name, repo_type=kind)
        if kind == "dataset" and path.endswith(".parquet") and path not in repository.files
    ]
    api.create_commit(name, operations, commit_message="Upload with cabot push", repo_type=kind)
