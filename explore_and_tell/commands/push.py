"""Upload the dataset, model, metrics and Space to the Hugging Face Hub."""

import argparse
from typing import Any

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("namespace", metavar="NAMESPACE", help="your Hub user or organisation")
    parser.add_argument(
        "--only",
        action="append",
        choices=("dataset", "model", "metrics", "space"),
        help="upload just this part; may be repeated",
    )
    parser.add_argument("--public", action="store_true", help="make new repositories public, not private")
    parser.add_argument(
        "--dry-run", action="store_true", help="list what would be uploaded and deleted, and stop"
    )
    options.add_data(parser)
    options.add_model(parser)
    options.add_stored_pictures(parser)


def run(args: argparse.Namespace) -> Output:
    from datasets_etcap.errors import InputError
    from explore_and_tell.hub.push import preview, push, repo_id
    from explore_and_tell.hub.repositories import left_out_lines, repositories

    only = args.only or ()
    chosen = list(repositories(options.data_to_publish(args, only), args.model, only))
    listed: list[dict[str, Any]] = [
        {"repo_id": repo_id(args.namespace, repo), "repo_type": repo.repo_type, "files": list(repo.files)}
        for repo in chosen
    ]
    pushed = None if args.dry_run else push(chosen, args.namespace, private=not args.public)
    lines, warnings = ["Would upload:" if args.dry_run else "Uploaded:"], left_out_lines(chosen)
    for index, entry in enumerate(listed):
        lines.append(f"  {entry['repo_type']:8} {entry['repo_id']} ({len(entry['files'])} files)")
        try:
            removals = pushed[index] if pushed else preview(chosen[index], args.namespace)
        except InputError as error:
            entry["deleted"] = None
            warnings.append(f"Deletions are unknown: {error}")
            continue
        entry["deleted"] = list(removals.deleted)
        lines += [f"    {'deleted' if pushed else 'would delete'} {path}" for path in removals.deleted]
        warnings += [
            f"Kept {path} in {entry['repo_id']}: no push put it there, but `load_dataset` will take it "
            "for a shard. Move it on the Hub"
            for path in removals.strays
        ]
    result = {"uploaded": not args.dry_run, "repositories": listed, "warnings": warnings}
    return Output(result, "\n".join([*lines, *warnings]))
