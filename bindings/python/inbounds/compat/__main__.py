"""`python -m inbounds.compat script.py …` is `python script.py …` with the replacements on."""

from ._launcher import main

if __name__ == "__main__":
    main()
