"""`python -m triaxis_cli`."""

from triaxis_cli import main

if __name__ == "__main__":
    main()
