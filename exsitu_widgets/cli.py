"""The `exsitu` command. Each subcommand is a call of the library, imported only when it runs."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from .errors import InputError


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a partial file is removed
    try:
        args.run(args)
    except (InputError, OSError) as error:
        sys.exit(f"exsitu: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _serve(args: argparse.Namespace) -> None:
    from .app.launch import launch

    launch(args.command, args.catalogue, args.port, browser=not args.no_browser)


def _score(args: argparse.Namespace) -> None:
    from .catalogue.ledger import account
    from .scoring import score

    stars = score(args.tables, args.output, cuts=not args.no_cuts, columns=dict(args.column), model=args.model)
    print(account(stars.provenance))
    print(f"{len(stars):>12,} {'simulated ' * stars.simulated}stars written to {args.output}")
    print(f"{(stars['p_exsitu'] > 0.5).sum():>12,} score above 0.5. {stars.provenance['model']['summary']}")


def _mock(args: argparse.Namespace) -> None:
    from .mock.galaxy import simulate
    from .scoring import score

    stars = score(simulate(args.stars, args.seed), args.output, cuts=False)
    print(f"{len(stars):,} simulated stars written to {args.output}")


def _export(args: argparse.Namespace) -> None:
    from .catalogue.store import Catalogue
    from .selection.evaluate import everyone, select
    from .selection.export import export
    from .selection.state import Selection
    from .selection.stream import NEEDS_LIST, lacks_list, read_ids

    stars = Catalogue.open(args.catalogue)
    selection = Selection.load(args.recipe) if args.recipe else Selection(picked=args.select)
    if args.threshold is not None:
        selection = selection.replace(threshold=args.threshold)
    if args.stream_ids:
        selection = selection.with_stream_ids(read_ids(args.stream_ids))
    if any(s.name in selection.picked and lacks_list(s, stars) for s in selection.structures):
        raise InputError(f"{NEEDS_LIST} Give it with --stream-ids FILE.")
    members = (everyone if args.all else select)(stars, selection)
    export(members, args.output)
    print(f"{len(members):,} {'simulated ' * stars.simulated}stars written to {args.output}")


def _train(args: argparse.Namespace) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from .training.card import markdown
    from .training.stars import train

    given = {name: value for name in ("mock_stars", "epochs", "folds") if (value := getattr(args, name)) is not None}
    print(markdown(train(args.table, args.output, dict(args.column), seed=args.seed, **given).card))


def _mapping(text: str) -> tuple[str, str]:
    ours, _, theirs = text.partition("=")
    if not (ours and theirs):
        raise argparse.ArgumentTypeError(f"write NAME=THEIRS, not {text}")
    return ours, theirs


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="exsitu", description="Find the stars that the Milky Way swallowed.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: object, about: str, output: str = "") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.set_defaults(run=run)
        if output:
            added.add_argument("-o", "--output", type=Path, required=True, metavar=output)
        return added

    for name, about in (("app", "browse a catalogue"), ("lab", "open JupyterLab on a copy of the notebooks")):
        serve = command(name, _serve, about)
        serve.add_argument("catalogue", nargs="?", type=Path, help="default: the simulated demo")
        serve.add_argument("--port", type=int, help="on loopback; default: the first free one")
        serve.add_argument("--no-browser", action="store_true", help="only print the address")

    score = command("score", _score, "compute orbits and ex-situ scores for tables of stars", "CATALOGUE")
    score.add_argument("tables", nargs="+", type=Path, metavar="TABLE")
    score.add_argument("--no-cuts", action="store_true", help="keep every row that has six coordinates")
    score.add_argument("--model", type=Path, metavar="DIR", help="a model made by exsitu train stars")

    export = command("export", _export, "write members as .fits, .vot, .ecsv, .csv or .parquet", "FILE")
    export.add_argument("catalogue", type=Path)
    export.add_argument("--threshold", type=float, metavar="P", help="members score above this; default: 0.5")
    which = export.add_mutually_exclusive_group()
    which.add_argument("--select", action="append", default=[], metavar="NAME", help="such as gse, lmc or ngc3201")
    which.add_argument("--recipe", type=Path, metavar="FILE", help="a selection saved from the app")
    which.add_argument("--all", action="store_true", help="every star, whatever its score")
    export.add_argument("--stream-ids", type=Path, metavar="FILE", help="a table of Sagittarius stream members")

    mock = command("mock", _mock, "simulate a Galaxy with true labels, and score it", "CATALOGUE")
    mock.add_argument("--stars", type=int, required=True, metavar="N")

    train = command("train", _train, "train the network on the mock, then on real stars", "DIR")
    train.add_argument("what", choices=["stars"])
    train.add_argument("table", type=Path, help="real stars with six coordinates, [Mg/Mn] and [Al/Fe]")
    train.add_argument("--mock-stars", type=int, metavar="N", help="the size of the simulated Galaxy")
    train.add_argument("--epochs", type=int, metavar="N", help="the most for either phase")
    train.add_argument("--folds", type=int, metavar="N", help="of the cross-validation; 0 skips it")

    for reads in (score, train):
        about = "take a column from one of another name; THEIRS:UNIT also gives its unit"
        reads.add_argument("--column", action="append", type=_mapping, default=[], metavar="NAME=THEIRS", help=about)
    for draws in (mock, train):
        draws.add_argument("--seed", type=int, default=0, metavar="N")
    return parser
