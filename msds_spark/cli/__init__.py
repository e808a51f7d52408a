"""The `msds` command. It imports a stage only to run it, so that `--help` answers at once."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from msds_spark.cli.parser import TRAINING_COMMANDS, build_parser
from msds_spark.cli.request import Request
from msds_spark.errors import UserError
from msds_spark.extras import require_training


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        request = Request.of(vars(build_parser().parse_args(arguments)), arguments, main)
        if is_training := request.command in TRAINING_COMMANDS:
            require_training()
        getattr(import_module(f"{__name__}.{'training' if is_training else 'commands'}"), request.command)(request)
        sys.stdout.flush()
    except BrokenPipeError:  # A reader such as `head` has seen enough. Python would otherwise flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except UserError as error:
        print(f"msds: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("msds: interrupted; run the same command to carry on", file=sys.stderr)
        return 130
    return 0
