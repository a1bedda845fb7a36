"""Upload the dataset, model, metrics and Space to the Hugging Face Hub."""

import argparse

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
    parser.add_argument("--dry-run", action="store_true", help="list what would be uploaded, and stop")
    options.add_data(parser)
    options.add_model(parser)


def run(args: argparse.Namespace) -> Output:
    from explore_and_tell.hub.push import push, repo_id
    from explore_and_tell.hub.repositories import repositories

    chosen = list(repositories(args.data, args.model, args.only or ()))
    listed = [
        {"repo_id": repo_id(args.namespace, repo), "repo_type": repo.repo_type, "files": list(repo.files)}
        for repo in chosen
    ]
    if not args.dry_run:
        push(chosen, args.namespace, private=not args.public)
    lines = [f"  {repo['repo_type']:8} {repo['repo_id']} ({len(repo['files'])} files)" for repo in listed]
    summary = "Would upload:" if args.dry_run else "Uploaded:"
    return Output({"uploaded": not args.dry_run, "repositories": listed}, "\n".join([summary, *lines]))
