"""What a Hugging Face Space runs. The Space sets the host and the port in the environment."""

from spaces_demo.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
