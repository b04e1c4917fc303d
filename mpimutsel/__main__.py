"""`python -m mpimutsel` is the command `mpimutsel`."""

from mpimutsel.cli import main

raise SystemExit(main())
