"""Long work in the command's own process, with a progress bar on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from idadmin.cli.output import COULD_NOT_RUN, say
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Watcher
from idadmin.stores import StoreError
from idadmin.text.escape import visible


@contextmanager
def progress_bar() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield lambda done, note: None
        return
    from rich.console import Console  # Slow to import, and only a terminal needs it.
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda done, note: bar.update(task, completed=done, description=visible(note))


def run_here(job: Job, work: Callable[[Run], None]) -> Job:
    with progress_bar() as watcher:
        return Run(job, watcher).execute(work)


def finished(job: Job) -> Job:
    """The job, if it ran to its end."""
    if job.status == Job.Status.DONE:
        return job
    message = f"The {job} did not finish. {job.note}"
    if job.status == Job.Status.STOPPED:  # Whoever stopped it does not want the command's next job either.
        say(message)
        sys.exit(COULD_NOT_RUN)
    raise StoreError(message)
