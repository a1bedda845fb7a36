"""Uploading the repositories through huggingface_hub."""

from collections.abc import Sequence
from http import HTTPStatus

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from datasets_etcap.errors import InputError, first_line
from explore_and_tell.hub.removals import Removals, plan_removals
from explore_and_tell.hub.repositories import Repository

_ADVICE = "Check the connection, and log in with `hf auth login`"
_PAYMENT_REQUIRED = (
    "402 means that the Hub wants a paid plan for this, as it may for a Space that runs code or for more private "
    "storage. Change the account's plan, or choose the other parts with --only"
)


def repo_id(namespace: str, repository: Repository) -> str:
    name = f"{namespace}/{repository.name}"
    try:
        validate_repo_id(name)
    except HFValidationError as error:
        raise InputError(f"{namespace!r} is not the name of a Hub user or organisation") from error
    return name


def push(repositories: Sequence[Repository], namespace: str, private: bool = True) -> list[Removals]:
    """One commit for each. `private` applies to those that do not exist yet."""
    api, names = HfApi(), [repo_id(namespace, repository) for repository in repositories]
    done: list[Removals] = []
    for repository, name in zip(repositories, names, strict=True):
        try:
            done.append(_upload(api, repository, name, private))
        except Exception as error:  # the client lets its HTTP library's errors through, which share no base
            before = f". Already uploaded: {', '.join(names[: len(done)])}" if done else ""
            raise InputError(f"{name}: the upload failed ({error}). {_advice(error)}{before}") from error
    return done


def preview(repository: Repository, namespace: str) -> Removals:
    """What `push` would remove."""
    name = repo_id(namespace, repository)
    try:
        return plan_removals(HfApi(), repository, name)
    except Exception as error:
        raise InputError(f"{name} could not be read ({first_line(error)}). {_ADVICE}") from error


def _advice(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    return _PAYMENT_REQUIRED if status == HTTPStatus.PAYMENT_REQUIRED else _ADVICE


def _upload(api: HfApi, repository: Repository, name: str, private: bool) -> Removals:
    kind = repository.repo_type
    sdk = {"space": "gradio", "metrics": "static"}.get(repository.part)
    api.create_repo(name, repo_type=kind, private=private, exist_ok=True, space_sdk=sdk)
    removals = plan_removals(api, repository, name)
    api.create_commit(
        name,
        [
            *(CommitOperationAdd(path, source) for path, source in repository.files.items()),
            *map(CommitOperationDelete, removals.deleted),
        ],
        commit_message="Upload with cabot push",
        repo_type=kind,
        # An upload may take hours. If someone commits meanwhile, the Hub refuses, and nothing is deleted.
        parent_commit=removals.revision if removals.deleted else None,
    )
    return removals
