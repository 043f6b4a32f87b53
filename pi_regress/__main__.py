import sys

from pi_regress.cli import main

if __name__ == "__main__":
    sys.exit(main())
