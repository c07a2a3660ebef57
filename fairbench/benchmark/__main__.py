"""`python -m fairbench.benchmark SIZE`, which writes a suite's reference results."""

import logging
from pathlib import Path

import click

from fairbench.benchmark.produce import produce
from fairbench.benchmark.shipped import path_of
from fairbench.benchmark.suites import SUITES
from fairbench.core.errors import InputError, RunError
from fairbench.engine.session import Session


@click.command()
@click.argument("sizes", nargs=-1, required=True, type=click.Choice(list(SUITES)))
@click.option("--folder", type=Path, help="Write here, and not into the package.")
@click.option("--jobs", type=int, help="Worker processes.  [default: all cores]")
@click.option("--force", is_flag=True, help="Compute everything again.")
def main(sizes: list[str], folder: Path | None, jobs: int | None, force: bool) -> None:
    """Compute the reference results that each suite's file lacks."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    try:
        with Session(track=False, jobs=jobs, force=force, progress=False) as session:
            for size in sizes:
                path = path_of(size)
                produce(SUITES[size], folder / path.name if folder else path, session)
    except (InputError, RunError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
