#!/usr/bin/env python3
from muralsite.cli import main

if __name__ == "__main__":
    main()
