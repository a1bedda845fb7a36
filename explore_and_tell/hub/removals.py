"""Which files a push removes from a dataset's repository: an earlier push's shards, and nothing else."""

import tempfile
from typing import NamedTuple

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.hf_api import RepoFile

from datasets_etcap.dataset.manifest import MANIFEST, DataFile, read_manifest
from datasets_etcap.errors import InputError
from explore_and_tell.hub.repositories import Repository

_PATIENCE = 15  # seconds, so that a dry run without a network ends


class Removals(NamedTuple):
    deleted: tuple[str, ...] = ()
    strays: tuple[str, ...] = ()  # kept, though `load_dataset` will read them as shards
    revision: str | None = None  # the commit that this is true of


def plan_removals(api: HfApi, repository: Repository, name: str) -> Removals:
    """It only reads. The card names shards by pattern, so an earlier, larger upload's must not stay."""
    if repository.part != "dataset":
        return Removals()
    try:
        revision = api.dataset_info(name, timeout=_PATIENCE).sha
    except RepositoryNotFoundError as error:
        if error.response.status_code != 404:  # to a stranger, a private repository is not found either
            raise
        return Removals()
    tree = api.list_repo_tree(name, repo_type="dataset", recursive=True)
    remote = {file.path: file for file in tree if isinstance(file, RepoFile)}
    others = {path for path in remote if path.endswith(".parquet") and path not in repository.files}
    earlier = _earlier_shards(api, name) if others and MANIFEST in remote else []
    deleted = {
        shard["path"]
        for shard in earlier
        if shard["path"] in others and _is_same(shard, remote[shard["path"]])
    }
    strays = read_manifest(repository.files[MANIFEST].parent).strays(others - deleted)
    return Removals(tuple(sorted(deleted)), tuple(strays), revision)


def _earlier_shards(api: HfApi, name: str) -> list[DataFile]:
    with tempfile.TemporaryDirectory() as folder:
        api.hf_hub_download(name, MANIFEST, repo_type="dataset", local_dir=folder)
        try:
            return read_manifest(folder).files
        except InputError:
            return []  # some other program's manifest gives no right to delete


def _is_same(shard: DataFile, file: RepoFile) -> bool:
    """False if the owner has put a file of their own in its place. The Hub hashes only files in LFS."""
    return file.size == shard["bytes"] and (file.lfs is None or file.lfs.sha256 == shard["sha256"])
