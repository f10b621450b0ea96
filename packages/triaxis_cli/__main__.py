"""`python -m triaxis_cli`."""

from triaxis_cli import main

main()
