import sys

from online_regression._cli import main

if __name__ == "__main__":
    sys.exit(main())
