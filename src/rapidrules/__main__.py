"""`python -m rapidrules`."""

from rapidrules.cli import main

raise SystemExit(main())
