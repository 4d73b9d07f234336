"""`python -m paintbox` is the `paintbox` command."""

from paintbox.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
