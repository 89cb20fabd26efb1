#!/usr/bin/env python
"""The `idadmin` command, for a checkout."""

from idadmin.cli.main import main

if __name__ == "__main__":
    main()
