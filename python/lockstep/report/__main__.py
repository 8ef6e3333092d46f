"""`lockstep-report F.csv... --out DIR`."""

import argparse
import sys

from lockstep._command import CommandError
from lockstep.report.page import write_report


def main() -> int:
    parser = argparse.ArgumentParser(prog="lockstep-report", description="Draw benchmark CSVs as a page and images.")
    parser.add_argument("files", nargs="+", metavar="F.csv", help="from `lockstep bench`")
    parser.add_argument("--out", required=True, metavar="DIR", help="gets index.html and the images")
    parser.add_argument("--impl", metavar="NAME", help="whom it is about; default: the first that is not built in")
    parser.add_argument("--base", metavar="B.csv", help="earlier times, to gate against and show beside these")
    parser.add_argument("--threshold", help="for --base, as for `lockstep gate`")
    arguments = vars(parser.parse_args())
    try:
        print(f"The report is in {write_report(**arguments)}")
    except CommandError as error:
        print(error, file=sys.stderr)
        return error.status
    except OSError as error:
        print(f"lockstep: {error.filename}: cannot write: {error.strerror}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
